"use strict";
// Small builders. Children that are strings become text nodes, so log text is never markup.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const LEVELS = ["debug", "info", "notice", "warning", "error", "critical"];

const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => (part && part < whole / 100 ? "<1%" : `${Math.round((100 * part) / (whole || 1))}%`);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const fileName = (path) => path.split("/").at(-1);
const isNarrow = () => innerWidth <= 760;

// Controls, and the marks that would reverse the text around them, are spelled out.
function visible(text) {
  const spell = (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, spell);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, visible(String(value)));
  }
  return fill(node, children);
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const div = (names, ...children) => html("div", { class: names }, children);
const span = (names, ...children) => html("span", { class: names }, children);
const note = (...children) => html("p", { class: "note" }, children);
const heading = (title, ...about) => div("heading", html("h2", {}, title), html("p", {}, about));
const swatch = (colour) => html("span", { class: "swatch", style: { background: colour } });
const levelName = (level) => span(`level ${level}`, level);

// With `fillings`, it reads as one of its messages.
function template(text, fillings) {
  const place = (at) =>
    fillings?.[at] && fillings[at].length <= 60 ? span("filling", fillings[at]) : span("wildcard", "<*>");
  return html(
    "code",
    {},
    text.split("<*>").map((wording, at) => [at > 0 && place(at - 1), wording]),
  );
}

// A list is drawn a page at a time, and always says how much of it is left, on paper too.
const PAGE = 200;
const unfolded = new Map();
let isPrinting = false;

function paged(key, list, items, first, makeRow, noun) {
  const more = html("button", { class: "more", "data-key": `more ${key}`, onclick: showMore });
  function show(count) {
    const rows = items.slice(list.children.length, count).map(makeRow);
    list.append(...rows);
    more.hidden = count >= items.length;
    fill(more, counted(items.length - count, `more ${noun}`), span("on-paper", " not printed"));
    return rows;
  }
  function showMore() {
    unfolded.set(key, list.children.length + PAGE);
    show(unfolded.get(key))[0].querySelector("a")?.focus();
  }
  const count = unfolded.get(key) ?? first;
  show(items.length <= count + 2 ? items.length : count);
  return [list, more];
}

// For a list that does not unfold at its end. The focus goes to the first match of `start`.
function unfolder(key, start, label) {
  function onclick() {
    unfolded.set(key, PAGE);
    drawPage();
    document.querySelector(start)?.focus();
  }
  return html("button", { class: "more", onclick }, label);
}
