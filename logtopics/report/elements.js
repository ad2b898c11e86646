"use strict";
// Small builders. Children that are strings become text nodes, so log text is never markup.

const content = JSON.parse(document.getElementById("content").textContent);
const LEVELS = ["debug", "info", "notice", "warning", "error", "critical"];
const PALETTE = [
  "#3f78d8", "#e0862c", "#2e9e6b", "#9668d6", "#d9569a",
  "#239fb5", "#a8941c", "#a9694a", "#6a9e2e", "#6f7ee6",
];
const OTHER_COLOUR = "#8d96a5";

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const topicColour = (rank) => PALETTE[rank] ?? OTHER_COLOUR;

// Controls, and the marks that would reverse the text around them, are spelled out.
function visible(text) {
  const spell = (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, spell);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child) node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function swatch(colour) {
  return html("span", { class: "swatch", style: { background: colour } });
}

function template(text) {
  const parts = text.split(/(<\*>)/);
  return html("code", {}, parts.map((p) => (p === "<*>" ? html("span", { class: "wildcard" }, p) : p)));
}

function sparkline(counts) {
  const [width, height] = [96, 18];
  const [step, most] = [width / counts.length, Math.max(...counts)];
  const bars = counts.map((count, at) => {
    const bar = Math.max(2, (height * count) / most);
    return count ? `M${at * step} ${height}v${-bar}h${step - 1}v${bar}z` : "";
  });
  return svg("svg", { class: "spark", width, height }, svg("path", { d: bars.join("") }));
}
