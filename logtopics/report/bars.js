// Where the bars of a chart lie in time, and across the chart.

const BREAK = 0.03; // of a chart's width
const MOST_BREAKS = 5;

// Stretches of over an hour in which the report has no message at all, the longest first.
const busyTimes = new Set();
for (const { times } of allSeries) times.forEach((time) => busyTimes.add(time));
const silences = [...busyTimes]
  .sort((a, b) => a - b)
  .map((time, at, times) => [cellEnd(time + 1), times[at + 1]])
  .filter(([since, until]) => until - since > HOUR)
  .sort((a, b) => b[1] - b[0] - (a[1] - a[0]));

// Their edges never divide a cell. Each of the `breaks` is drawn as one narrow gap.
function barsOver(since, until, most, breaks = []) {
  const periods = [...breaks, [until]].map(([end], at) => [breaks[at - 1]?.[1] ?? since, end]);
  const lengthOf = (parts) => sum(parts.map(([since, until]) => until - since));
  const spans = [spanAt(since), ...content.spans.filter(([start]) => start > since && start < until)];
  const step = stepFor(lengthOf(periods), most, smallest(spans.map(([, step]) => step)));
  const edgesByPart = periods.map(([since, until]) => {
    const times = roundTimes(since, until, step);
    return [Math.min(times[0], since), ...times.slice(1, -1)]
      .map(cellStart)
      .concat(cellEnd(Math.max(times.at(-1), until)));
  });
  const parts = edgesByPart.map((edges) => [edges[0], edges.at(-1)]);
  const passed = (time, [since, until]) => Math.min(Math.max(time - since, 0), until - since);
  function place(time) {
    const gaps = BREAK * parts.filter(([since], at) => at && time >= since).length;
    return gaps + ((1 - BREAK * breaks.length) * sum(parts.map((part) => passed(time, part)))) / lengthOf(parts);
  }
  return { step, parts, breaks, length: lengthOf(parts), edges: [...new Set(edgesByPart.flat())], place };
}

// A period with some time on either side of it, as far as the history goes.
function around(since, until, before, after = before) {
  const [start, end] = content.period;
  const period = [Math.max(since - before, start), Math.min(until + after, end)];
  return period[0] < period[1] ? period : content.period;
}

// Over the chosen period, or all the history. A silence that would fill much of it is cut short.
function barsInView(most, period = chosenPeriod()) {
  const [since, until] = period
    ? around(...period, Math.max((period[1] - period[0]) / 4, 10 * MINUTE))
    : content.period;
  const breaks = [];
  let length = until - since;
  for (const [start, end] of silences.filter(([start, end]) => start > since && end < until)) {
    if (end - start < length / 3 || breaks.length === MOST_BREAKS) break;
    breaks.push([start, end]);
    length -= end - start;
  }
  return barsOver(
    since,
    until,
    most,
    breaks.sort((a, b) => a[0] - b[0]),
  );
}
