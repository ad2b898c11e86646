// The findings of an incident in order of time, with charts on one axis.

const isAbsence = ({ kind }) => kind === "stopped" || kind === "missing";
const isProblem = ({ finding }) => isAtLeast(finding.level, "warning") && finding.kind !== "context";
const leadOf = ({ steps }) => steps.find(isProblem) ?? steps.find(({ finding }) => finding.kind !== "context");
const kindTag = (kind) => span(`tag ${kind}`, kind === "context" ? "just before" : kind);

// On a shared cluster, a finding may name a program or quote a line that the filters leave out.
function withinFilters(step) {
  const { finding, line } = step;
  const own = wantedOf(finding.cluster);
  const isQuotable =
    !line || ["program", "host", "source"].every((facet) => (view[facet] ?? line[facet]) === line[facet]);
  const isNamed = !own.length || own.some(({ program }) => !program || program === finding.program);
  return {
    ...step,
    finding: isNamed ? finding : { ...finding, program: own[0].program },
    ...(!isQuotable && { line: null, fillings: null }),
  };
}

// Enough of the time before to see what is usual, and for what has stopped, its last few messages.
function storyBars(story) {
  const [since, until] = [seconds(story.start), seconds(story.end)];
  const last = Math.max(until, seconds(story.steps.at(-1).finding.time));
  const length = Math.max(until - since, 15 * MINUTE);
  const beats = story.steps
    .filter(({ finding }) => finding.kind === "stopped")
    .map(({ finding }) => {
      const times = wantedOf(finding.cluster).flatMap((series) => series.times.filter((time) => time < since));
      return since - ([...new Set(times)].sort((a, b) => b - a)[3] ?? since);
    });
  return barsOver(...around(since, last, largest([length, ...beats]), length / 2), 60);
}

function quote(example, title) {
  const time = isUndated(example) ? "" : localTime(seconds(example.time), 19);
  const caption = html(
    "figcaption",
    {},
    title && html("b", {}, `${title} `),
    joined(time, example.host, fileName(example.source)),
  );
  return html("figure", {}, caption, html("pre", {}, example.text));
}

// What is new is new on the incident's own host.
function seriesIn(story, { finding }) {
  return wantedOf(finding.cluster).filter(({ host }) => finding.kind !== "new" || !story.host || host === story.host);
}

function countIn(story, step) {
  const own = seriesIn(story, step);
  return content.period
    ? histogram(own, [cellStart(seconds(story.start)), cellEnd(seconds(story.end) + 1)])[0]
    : countOf(own);
}

// Counts are the chart's own, since a finding's know nothing of the filters.
function stepFacts(step, story) {
  const { kind, cluster, why, time } = step.finding;
  const messages = counted(countIn(story, step), "message");
  if (kind === "returned" || (kind === "new" && entryOf.get(cluster)?.cluster.first_seen === time)) return messages;
  const isFiltered = wantedOf(cluster).length < seriesOfCluster.get(cluster)?.length;
  if (kind === "new" || (kind === "surging" && (isFiltered || !why))) return `${messages} in its cluster`;
  return why.replace(`${kind}, `, "");
}

function stepTime({ finding }, story) {
  const [time, firstDay] = [seconds(finding.time), dayOf(seconds(story.start))];
  return content.period ? (dayOf(time) === firstDay ? clockOf(time, 19) : localTime(time, 19).slice(5)) : "";
}

// The values that stand out from the time before, or else the names that all its messages share.
function standouts({ finding, standouts, values }) {
  const isTold = standouts.some((text) => text.includes(finding.value));
  const told = [isTold ? "" : finding.value, ...standouts].filter(Boolean);
  const shared = values
    .filter((place) => !place.unit && place.messages > 2 && place.values[0]?.count === place.messages)
    .map(({ context, position, values: [{ value }] }) => (position ? value : `${context}=${value}`))
    .filter((value) => /\p{L}|\d\D+\d/u.test(value) && !value.includes("<*>"));
  const saysMore = told.some((text) => !shared.some((value) => text.endsWith(value)));
  return saysMore || !shared.length ? told : [`all have ${shared.slice(0, 4).join(", ")}`];
}

function stepRow(step, story, bars) {
  const { finding } = step;
  const isContext = finding.kind === "context";
  const chart =
    bars && !isContext && entryOf.has(finding.cluster) && plot("small", bars, levelLayers(seriesIn(story, step)));
  if (chart) chart.lastChild.append(stretch("onset", bars, seconds(story.start), seconds(story.start)));
  const facts = [kindTag(finding.kind), html("b", {}, finding.program), !isContext && levelName(finding.level)];
  return html(
    "li",
    { class: `step ${isContext ? "aside" : ""}` },
    html("time", {}, stepTime(step, story)),
    div(
      "what",
      div("facts", facts, span("soft", stepFacts(step, story))),
      clusterLink(finding.cluster, template(finding.template, step.fillings)),
      div(
        "standouts",
        standouts(step).map((text) => html("mark", {}, text)),
      ),
    ),
    chart,
  );
}

// Of a long story: how it began, its gravest findings, and those with the most messages.
function keySteps(story) {
  const steps = story.steps.filter(({ finding }) => finding.kind !== "context");
  const counts = new Map(steps.map((step) => [step, countIn(story, step)]));
  const gravest = steps.toSorted((a, b) => LEVELS.indexOf(b.finding.level) - LEVELS.indexOf(a.finding.level));
  const commonest = steps.toSorted((a, b) => counts.get(b) - counts.get(a));
  const absent = steps.filter(({ finding }) => isAbsence(finding));
  const chosen = new Set([leadOf(story), ...steps.slice(0, 3), gravest[0], absent[0], ...commonest.slice(0, 5)]);
  return story.steps.filter((step) => chosen.has(step));
}

function stepList(story, bars) {
  const [key, row] = [`steps ${story.id}`, (step) => stepRow(step, story, bars)];
  if (story.steps.length <= 10 || unfolded.has(key) || isPrinting)
    return paged(key, html("ol", {}), story.steps, PAGE, row, "finding");
  const steps = keySteps(story);
  const more = `These are the first, the gravest and the largest. Show all ${number(story.steps.length)} findings`;
  return [html("ol", {}, steps.map(row)), unfolder(key, `#${story.id} ol a`, more)];
}
