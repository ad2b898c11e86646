// Messages over time, stacked by topic, above a strip of warnings and errors.

const CHART = { width: 1190, left: 52, top: 20, height: 130, gap: 22, strip: 30, bottom: 22 };

function timelineLayers(chart) {
  const layers = content.topics.slice(0, PALETTE.length).map((topic, rank) => ({
    name: topic.name ?? topic.title,
    colour: topicColour(rank),
    counts: chart.topics[rank],
  }));
  const rest = chart.messages.map((all, at) => all - sum(layers.map((l) => l.counts[at])));
  const name = layers.length ? "other topics" : "messages";
  const other = { name, colour: layers.length ? OTHER_COLOUR : PALETTE[0], counts: rest };
  return [...layers, other].filter((layer) => layer.counts.some(Boolean));
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return [2, 3, 4, 6, 8, 10].map((n) => n * power).find((n) => n >= value && n % 2 === 0);
}

function drawTimeline(chart) {
  const { edges, messages, problems, changes_from } = chart;
  const { width, left, top, height, gap, strip, bottom } = CHART;
  const [layers, most, mostProblems] = [timelineLayers(chart), roundUp(Math.max(...messages)), Math.max(...problems, 1)];
  const step = (width - left) / messages.length;
  const [base, floor] = [top + height, top + height + gap + strip];
  const x = (bin) => left + bin * step;
  const bar = (bin, y, size) => (size ? `M${x(bin)} ${y}v${-size}h${step - 1}v${size}z` : "");
  const label = (x, y, anchor, text) => svg("text", { class: "axis", x, y, "text-anchor": anchor }, text);
  const short = new Intl.NumberFormat("en-US", { notation: "compact" });

  const parts = [0, most / 2, most].flatMap((count) => {
    const y = base - (height * count) / most;
    const line = svg("line", { class: "grid", x1: left, x2: width, y1: y, y2: y });
    return [line, label(left - 8, y + 4, "end", short.format(count))];
  });
  if (changes_from > 0 && changes_from < messages.length) {
    const from = x(changes_from);
    parts.push(
      svg("rect", { class: "window", x: from, y: top - 4, width: width - from, height: floor - top + 4 }),
      svg("line", { class: "marker", x1: from, x2: from, y1: 2, y2: floor }),
      label(from + (from > width / 2 ? -6 : 6), 11, from > width / 2 ? "end" : "start", "changes from here"),
    );
  }
  const stacked = messages.map(() => base);
  for (const { counts, colour } of layers) {
    const bars = counts.map((count, bin) => {
      const size = (height * count) / most;
      stacked[bin] -= size;
      return bar(bin, stacked[bin] + size, size);
    });
    parts.push(svg("path", { d: bars.join(""), fill: colour }));
  }
  const strips = problems.map((count, bin) => bar(bin, floor, count && Math.max(1, (strip * count) / mostProblems)));
  parts.push(
    svg("path", { class: "problems", d: strips.join("") }),
    label(left, floor - strip - 4, "start", "Warnings and errors"),
    label(left - 8, floor - strip + 8, "end", short.format(mostProblems)),
  );
  const stride = Math.ceil(messages.length / 6);
  for (let bin = 0; bin < messages.length - stride / 2; bin += stride) {
    parts.push(
      svg("line", { class: "grid", x1: x(bin), x2: x(bin), y1: floor, y2: floor + bottom }),
      label(x(bin) + 4, floor + 16, "start", edges[bin]),
    );
  }
  messages.forEach((count, bin) => {
    const lines = layers.filter((l) => l.counts[bin]).map((l) => `${number(l.counts[bin])}  ${l.name}`);
    const total = `${counted(count, "message")}, of which ${number(problems[bin])} warnings or errors`;
    const tip = svg("title", {}, [`${edges[bin]} to ${edges[bin + 1]}`, total, ...lines].join("\n"));
    parts.push(svg("rect", { class: "bin", x: x(bin), y: top, width: step, height: floor - top }, tip));
  });

  const box = { viewBox: `0 0 ${width} ${floor + bottom}`, role: "img", "aria-label": "Messages over time" };
  byId("timeline").replaceChildren(svg("svg", box, parts));
  byId("legend").replaceChildren(...layers.map(({ name, colour }) => html("span", {}, swatch(colour), name)));
  byId("timeline-note").textContent = `Messages${content.topics.length ? " by main topic" : ""}, in bars of ${chart.step}.`;
}

function startTimeline() {
  byId("range").append(...content.charts.map(({ title }, place) => html("option", { value: place }, title)));
  byId("range").hidden = content.charts.length < 2;
  byId("range").addEventListener("input", (event) => drawTimeline(content.charts[event.target.value]));
  drawTimeline(content.charts[0]);
}
