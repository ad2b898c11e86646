// The filters, and the line that says which are on.

const sourcesByFileName = Map.groupBy(content.sources, fileName);

function choiceName(facet, name) {
  if (facet === "level") return name === "critical" ? name : `${name} or worse`;
  if (facet === "topic") return topicName(name);
  const isShort = facet === "source" && sourcesByFileName.get(fileName(name))?.length === 1;
  return (isShort ? fileName(name) : name) || "(none)";
}

// Each choice has the count that it would show.
function drawFilter(facet) {
  const groups = groupsBy(
    facet,
    allSeries.filter((series) => passes(series, facet)),
  );
  const orWorse = (least) => sum(groups.filter(({ name }) => isAtLeast(name, least)).map(({ count }) => count));
  const counts = new Map(
    facet === "level"
      ? LEVELS.slice(1).map((name) => [name, orWorse(name)])
      : groups.map(({ name, count }) => [name, count]),
  );
  if (facet in view && !counts.has(view[facet])) counts.set(view[facet], 0);
  const options = [...counts].map(([name, count]) =>
    Object.assign(html("option", {}, `${choiceName(facet, name)} (${number(count)})`), {
      value: name,
      selected: name === view[facet],
    }),
  );
  fill(byId(facet), html("option", {}, `Any ${facet}`), options);
  byId(facet).hidden = !(facet in view) && allSeries.every((series) => series[facet] === allSeries[0][facet]);
}

function drawNarrowed(messages) {
  const period = chosenPeriod();
  const chip = (changes, text) => link(changes, { class: "chip", title: "Remove this filter" }, text);
  const chips = [
    period && chip({ from: null, to: null }, periodText(...period)),
    ...FACETS.map((facet) => facet in view && chip({ [facet]: null }, `${facet} ${choiceName(facet, view[facet])}`)),
    view.text && chip({ text: null }, `“${view.text}”`),
  ].filter(Boolean);
  const all = link({ ...NO_FILTERS, open: null }, { class: "action" }, "Show all");
  fill(
    byId("narrowed"),
    chips.length > 0 && [`${number(messages)} of ${counted(content.messages, "message")}:`, chips, all],
  );
}
