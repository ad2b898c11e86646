// Every figure on the page is a sum over these series, so no two can disagree.

const entryOf = new Map(content.entries.map((entry) => [entry.cluster.id, entry]));
const allSeries = content.series.map(([cluster, origin, level, topic, total, first, last, gaps, counts]) => {
  const [source, host, program] = content.origins[origin];
  let minute = 0;
  const times = gaps.map((gap) => (minute += gap) * MINUTE);
  return {
    cluster,
    source,
    host,
    program,
    level: LEVELS[level],
    topic: String(topic),
    total,
    first,
    last,
    times,
    counts,
  };
});
const seriesOfCluster = Map.groupBy(allSeries, (series) => series.cluster);

const isAtLeast = (level, least) => LEVELS.indexOf(level) >= LEVELS.indexOf(least);
const countOf = (list) => sum(list.map((series) => series.count));
const levelOf = (list) => LEVELS[largest(list.map((series) => LEVELS.indexOf(series.level)))];

function hasText(id) {
  const entry = entryOf.get(id);
  if (!view.text || !entry) return !view.text;
  const { cluster, examples, values } = entry;
  entry.haystack ??= [id, cluster.name, cluster.template, examples.map((example) => example.text)]
    .concat(values.flatMap((place) => place.values.map(({ value }) => value)))
    .flat()
    .join("\n")
    .toLowerCase();
  return view.text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => entry.haystack.includes(word));
}

// Whatever the time. Leaving one facet out gives what each of its choices would show.
function passes(series, but) {
  const fits = (facet) => (facet === "level" ? isAtLeast(series.level, view.level) : series[facet] === view[facet]);
  return FACETS.every((facet) => facet === but || !(facet in view) || fits(facet)) && hasText(series.cluster);
}

// Gives each series its `count` in the chosen period, and says whether it `isWanted`.
function applyView() {
  const period = chosenPeriod();
  for (const series of allSeries) {
    series.count = period ? histogram([series], period)[0] : series.total;
    series.isWanted = passes(series);
  }
}

const wantedOf = (cluster) => (seriesOfCluster.get(cluster) ?? []).filter((series) => series.isWanted);

// A cluster that only good runs have has no series here, and is known by its row alone.
function isWanted({ cluster, program, level }) {
  return seriesOfCluster.has(cluster) ? wantedOf(cluster).length > 0 : passes({ cluster, program, level });
}

// Those with messages in the period, the largest first.
function groupsBy(field, list) {
  const groups = Map.groupBy(
    list.filter((series) => series.count),
    (series) => series[field],
  );
  return [...groups]
    .map(([name, series]) => ({ name, series, count: countOf(series) }))
    .sort((a, b) => b.count - a.count);
}

function histogram(list, edges) {
  const bars = new Array(edges.length - 1).fill(0);
  for (const { times, counts } of list) {
    for (let cell = 0, bar = 0; cell < times.length && times[cell] < edges.at(-1); cell++) {
      while (times[cell] >= edges[bar + 1]) bar++;
      if (times[cell] >= edges[0]) bars[bar] += counts[cell];
    }
  }
  return bars;
}
