// Bar charts. The bars stretch with the page, and their labels are ordinary text.

const across = (share) => `${100 * share}%`;

function levelLayers(list) {
  const colourName = ({ level }) => (isAtLeast(level, "error") ? "red" : level === "warning" ? "gold" : "accent");
  const groups = Map.groupBy(list, colourName);
  return ["red", "gold", "accent"].map((name) => ({ colour: `var(--${name})`, series: groups.get(name) ?? [] }));
}

function stretch(names, bars, since, until) {
  const style = { left: across(bars.place(since)), width: across(bars.place(until) - bars.place(since)) };
  return html("div", { class: names, style });
}

// Stacked layers. What lies outside the chosen period is veiled.
function plot(names, bars, layers, title = "") {
  const { edges, step, place } = bars;
  // A bar that has to be wider than the others shows its rate.
  const rate = (count, bar) => count * Math.min(1, step / (edges[bar + 1] - edges[bar]));
  const heights = layers.map(({ series }) => histogram(series, edges).map(rate));
  const totals = edges.slice(1).map((_, bar) => sum(heights.map((layer) => layer[bar])));
  const [most, tops] = [largest(totals), totals.map(() => 100)];
  const paths = heights.map((layer, at) => {
    const boxes = layer.map((height, bar) => {
      if (!height) return "";
      const [left, width] = [1000 * place(edges[bar]), 1000 * (place(edges[bar + 1]) - place(edges[bar]))];
      const size = Math.max((100 * totals[bar]) / most, 5) * (height / totals[bar]);
      return `M${left.toFixed(1)} ${(tops[bar] -= size).toFixed(1)}h${(0.85 * width).toFixed(1)}v${size.toFixed(1)}H${left.toFixed(1)}z`;
    });
    return svg("path", { d: boxes.join(""), style: { fill: layers[at].colour } });
  });
  const scale = most ? `peak ${number(Math.ceil(most))} per ${lengthText(step).replace(/^1 /, "")}` : "none";
  const picture = {
    viewBox: "0 0 1000 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `Messages: ${scale}`,
  };
  const period = chosenPeriod();
  const veils = period && [stretch("veil", bars, 0, period[0]), stretch("veil", bars, period[1], Infinity)];
  const breaks = bars.parts.slice(1).map(([next], at) => stretch("break", bars, bars.parts[at][1], next));
  return div(
    `plot ${names}`,
    div("scale", title && html("b", {}, `${title} `), scale),
    div("bars", svg("svg", picture, paths), breaks, veils),
  );
}

function axis({ parts, length, place }, most) {
  const step = stepFor(length, most);
  const date = (time) => dayOf(time).slice(step > 7 * DAY ? 0 : 5);
  const labels = parts.flatMap(([since, until], part) =>
    roundTimes(since, until, step)
      .filter((time) => time >= since && time < until)
      .map((time, at) => {
        const isDate = step >= DAY || clockOf(time) === "00:00";
        return [place(time), isDate ? date(time) : part && !at ? `${date(time)} ${clockOf(time)}` : clockOf(time)];
      }),
  );
  const width = (text) => (0.09 * text.length) / most;
  const fits = ([left, text], at) => left + width(text) <= (labels[at + 1]?.[0] ?? 1);
  return div(
    "axis",
    labels.filter(fits).map(([left, text]) => html("span", { style: { left: across(left) } }, text)),
  );
}

// A chart that narrows the page: by a click, a drag, or the arrow keys and Enter.
function brushable(bars, list, ...parts) {
  const { edges } = bars;
  const [counts, last] = [histogram(list, edges), edges.length - 2];
  const hint = "Click or drag to narrow the page to that time.";
  const [brush, readout] = [div("brush"), html("p", { class: "readout", "aria-live": "polite" }, hint)];
  let [anchor, cursor] = [null, counts.indexOf(largest(counts))];
  const range = () => [Math.min(anchor ?? cursor, cursor), Math.max(anchor ?? cursor, cursor) + 1];
  const choose = () => go({ ...during(...range().map((bar) => edges[bar])), cluster: view.cluster ?? null });

  function moveTo(bar, advice = "") {
    cursor = Math.min(Math.max(bar, 0), last);
    const [since, until] = range().map((bar) => edges[bar]);
    fill(brush, stretch("", bars, since, until));
    fill(readout, `${periodText(since, until)}: ${counted(sum(counts.slice(...range())), "message")}. ${advice}`);
  }
  function onpointermove(event) {
    const { left, width } = chart.getBoundingClientRect();
    moveTo(edges.findLastIndex((edge) => bars.place(edge) <= (event.clientX - left) / width));
  }
  function onpointerdown(event) {
    if (event.button) return;
    onpointermove(event);
    anchor = cursor;
    chart.setPointerCapture(event.pointerId);
  }
  function onkeydown(event) {
    if (event.key === "Enter") return choose();
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -last, End: last }[event.key];
    if (!move || event.altKey) return;
    event.preventDefault();
    anchor = event.shiftKey ? (anchor ?? cursor) : null;
    moveTo(cursor + move, "Enter narrows the page.");
  }
  function rest() {
    anchor = null;
    fill(brush);
    fill(readout, hint);
  }
  const chart = html(
    "div",
    {
      class: "chart",
      tabindex: 0,
      role: "application",
      "aria-label": "Choose a time",
      "data-key": "chart",
      onpointerdown,
      onpointermove,
      onkeydown,
      onpointerleave: rest,
      onblur: rest,
      onpointerup: () => anchor !== null && choose(),
      onfocus: () =>
        chart.matches(":focus-visible") && moveTo(cursor, "Arrows move, Shift extends, Enter narrows the page."),
    },
    parts,
    brush,
  );
  return [chart, readout];
}
