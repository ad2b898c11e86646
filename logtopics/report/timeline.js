// Messages over time by topic, under marks for the incidents and above the warnings and errors.

function incidentMark(story, bars) {
  const [since, until] = [seconds(story.start), seconds(story.end)];
  if (until < bars.edges[0] || since >= bars.edges.at(-1)) return null;
  const style = {
    left: `min(${across(bars.place(since))}, 100% - 12px)`,
    width: across(bars.place(until) - bars.place(since)),
  };
  const title = `${periodText(since, until)}: ${leadOf(story).finding.template}`;
  return link(narrowedTo(story), { class: `mark ${story.level}`, style, title, "aria-label": `Incident, ${title}` });
}

function timeline(wanted, stories) {
  if (!content.period) return null;
  const bars = barsInView(isNarrow() ? 60 : 150);
  const groups = Map.groupBy(wanted, (series) => topicColour(series.topic));
  const layers = [...groups]
    .map(([colour, series]) => ({ colour, series }))
    .sort((a, b) => countOf(b.series) - countOf(a.series));
  const nameOf = ({ series }) =>
    series.every(({ topic }) => topic === series[0].topic) ? topicName(series[0].topic) : "other topics";
  const legend = [
    stories.length > 0 && span("", span("swatch incident"), "incident"),
    bars.breaks.map(([since, until]) => span("", span("swatch break"), `no message for ${lengthText(until - since)}`)),
    layers.map(
      (layer) => topicOf.size > 0 && countOf(layer.series) > 0 && span("of-topic", swatch(layer.colour), nameOf(layer)),
    ),
  ];
  const problems = levelLayers(wanted.filter((series) => isAtLeast(series.level, "warning")));
  const [chart, readout] = brushable(
    bars,
    wanted,
    plot("tall", bars, layers, "Messages"),
    plot("", bars, problems, "Warnings and errors"),
    axis(bars, isNarrow() ? 4 : 10),
  );
  return [
    div("heading", html("h2", {}, "Timeline"), readout),
    stories.length > 0 &&
      div(
        "marks",
        stories.map((story) => incidentMark(story, bars)),
      ),
    chart,
    div("legend", legend),
  ];
}
