// One cluster, in a panel over the page: its history, who wrote it, its lines and its values.

const LISTED = 5;
const isUndated = ({ source }) => content.undated.includes(source);

function shares(rows, total, before) {
  function row({ label, value, count }) {
    const usual = before?.values.find((other) => other.value === value);
    const bar = html("span", { class: "share", style: { width: across(Math.min(count / total, 1)) } });
    const figures = joined(
      number(count),
      percent(count, total),
      usual && `before ${percent(usual.count, before.messages)}`,
    );
    return html("li", {}, bar, label ?? html("code", {}, value || "(nothing)"), span("soft", figures));
  }
  const rest = total - sum(rows.slice(0, LISTED).map(({ count }) => count));
  return html(
    "ul",
    { class: "shares" },
    rows.slice(0, LISTED).map(row),
    rest > 0 && row({ label: span("soft", "others, or not kept"), count: rest }),
  );
}

function amounts({ p50, p95, before, routes = [], unit }) {
  const amount = (value) => `${number(Number(value.toPrecision(3)))}${unit ? ` ${unit}` : ""}`;
  const quantiles = (p50, p95) => `median ${amount(p50)}, p95 ${amount(p95)}`;
  const usually = (p50, p95) => Number.isFinite(p50) && span("soft", ` · before: ${quantiles(p50, p95)}`);
  const route = (own) =>
    div("", html("code", {}, own.route), " ", quantiles(own.p50, own.p95), usually(own.p50_before, own.p95_before));
  return [div("", quantiles(p50, p95), usually(before?.p50, before?.p95)), routes.slice(0, LISTED).map(route)];
}

function placeValues(place) {
  const commonest = place.values.slice(0, LISTED);
  const share = sum(commonest.map(({ count }) => count)) / place.messages;
  if ("p50" in place && (place.unit || share < 1)) return amounts(place);
  if (place.values.length <= LISTED || share > 0.2) return shares(place.values, place.messages, place.before);
  return [span("soft", "many, such as "), html("code", {}, commonest[0].value)];
}

const valueList = (places) =>
  places.length > 0 &&
  html(
    "dl",
    { class: "values" },
    places.map((place) => [html("dt", {}, template(place.context)), html("dd", {}, placeValues(place))]),
  );

function writers(series) {
  return html(
    "dl",
    { class: "values" },
    ["program", "host", "source", "topic"].map((facet) => {
      const groups = groupsBy(facet, series).filter(({ name }) => name && (facet !== "topic" || topicOf.has(name)));
      const rows = groups.map(({ name, count }) => ({
        label: link({ [facet]: name }, {}, choiceName(facet, name)),
        count,
      }));
      return rows.length > 0 && [html("dt", {}, facet), html("dd", {}, shares(rows, countOf(series)))];
    }),
  );
}

function seenText(all) {
  const dated = all.filter((series) => !isUndated(series));
  if (!dated.length) return "Its messages have no times.";
  const [first, last] = [smallest(dated.map(({ first }) => first)), largest(dated.map(({ last }) => last))];
  return `First seen ${localTime(first, 19)}, last seen ${localTime(last, content.filters.until ? 16 : 19)}.`;
}

const historyChart = (bars, series, size = "") => [
  plot(size, bars, levelLayers(series), "Messages"),
  axis(bars, isNarrow() ? 4 : 6),
];

function inIncident(story, id) {
  const step = story.steps.find(({ finding }) => finding.cluster === id);
  if (!step?.line && !step?.values.length) return null;
  const chart = content.period && !chosenPeriod() && historyChart(storyBars(story), wantedOf(id));
  return [
    html("h3", {}, `In the incident ${storyTimes(story)}`),
    chart,
    step.line && quote(step.line),
    valueList(step.values),
  ];
}

function detail({ cluster, examples, values }) {
  const [own, all] = [wantedOf(cluster.id), seriesOfCluster.get(cluster.id)];
  const bars = own.some(({ times }) => times.length) && barsInView(isNarrow() ? 40 : 80);
  const story = wantedStories(chosenPeriod()).findLast(({ steps }) =>
    steps.some(({ finding }) => finding.cluster === cluster.id),
  );
  const part = countOf(own) < cluster.count ? `${number(countOf(own))} of ` : "";
  return [
    div(
      "heading",
      html("h2", {}, `Cluster ${cluster.id}`),
      html(
        "p",
        {},
        levelName(cluster.level),
        " ",
        joined(part + counted(cluster.count, "message"), cluster.name, cluster.muted && "muted"),
      ),
      link({}, { class: "action" }, "Close"),
    ),
    html("p", { class: "template" }, template(cluster.template)),
    note(seenText(own.length ? own : all)),
    bars && brushable(bars, own, historyChart(bars, own, "tall")),
    writers(own),
    story && inIncident(story, cluster.id),
    html("h3", {}, "In the whole report"),
    bars && chosenPeriod() && historyChart(barsInView(80, null), all),
    examples
      .slice(0, 1)
      .map((example) => quote(example, example.time === cluster.first_seen ? "First line" : "Earliest line kept")),
    valueList(values),
    examples.slice(1).map((example) => quote(example, "Later line")),
  ];
}

function drawDetail() {
  const [panel, entry] = [byId("detail"), entryOf.get(view.cluster)];
  if (!entry) return panel.close();
  fill(panel, html("div", { tabindex: -1 }, detail(entry)));
  if (panel.open) return panel.querySelector(".chart, a").focus();
  panel.showModal();
  panel.scrollTop = 0;
}
