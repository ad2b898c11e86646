// What the report covers, and what it does not.

const few = (names, noun) => (names.length > 3 ? counted(names.length, noun) : names.map(fileName).join(", "));

function coverage({ period, sources }) {
  const folders = new Set(sources.map((source) => source.slice(0, source.lastIndexOf("/") + 1)));
  const folder = folders.size === 1 && sources.length > 1 ? ` in ${[...folders]}` : "";
  return note(joined(period && `${periodText(...period)} ${zoneAt(period[1])}`, few(sources, "source") + folder));
}

function madeWith({ filters }) {
  const flag = (name, value) => `--${name} ${name === "since" || name === "until" ? localTime(value) : value}`;
  const flags = Object.entries(filters).flatMap(([name, values]) => [values].flat().map((value) => flag(name, value)));
  const since = filters.since && " Incidents and changes begin at --since; the time before is here to compare with.";
  return (
    flags.length > 0 && html("p", { id: "made-with" }, "Made with ", html("code", {}, flags.join(" ")), ".", since)
  );
}

function uncharted({ undated }) {
  const outside = sum(allSeries.map((series) => (isUndated(series) ? 0 : series.total - sum(series.counts))));
  const noTimes = `No times were found in ${few(undated, "source")}, so those messages are counted but are on no chart.`;
  return [
    undated.length > 0 && html("p", {}, noTimes),
    outside > 0 && note(`Counted, but outside the history and so on no chart: ${counted(outside, "message")}.`),
  ];
}

function drawAbout(stories) {
  const main = stories.length > 1 && mainStory(stories);
  const pointer = main && link(narrowedTo(main), {}, joined(storyTimes(main), leadOf(main).finding.program));
  document.title = visible(["Log report", few(content.hosts, "host")].filter(Boolean).join(": "));
  fill(
    byId("about"),
    html("h1", {}, document.title),
    [coverage(content), madeWith(content), uncharted(content)],
    main && html("p", { id: "main" }, "Start with the incident of ", pointer),
  );
}

function drawFigures(figures) {
  const figure = ([name, value]) =>
    div("", html("dt", {}, value === 1 ? name : `${name}s`), html("dd", {}, number(value)));
  fill(byId("figures"), Object.entries(figures).map(figure));
}
