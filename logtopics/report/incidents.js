// Each incident as a story: its findings in order of time, on one axis.

const LISTED_STORIES = 12;
const isAbsence = ({ kind }) => kind === "stopped" || kind === "missing";
const isProblem = ({ finding }) => isAtLeast(finding.level, "warning") && finding.kind !== "context";
const leadOf = ({ steps }) => steps.find(isProblem) ?? steps.find(({ finding }) => finding.kind !== "context");
const narrowedTo = (story) => ({ ...during(seconds(story.start), seconds(story.end) + !story.is_cut), open: story.id });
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

// With only the steps that pass the page's filters.
function wantedStories(period) {
  function isInPeriod({ finding }, story) {
    const [time, [since, until]] = [seconds(finding.time), period];
    const goesOn = () => isAbsence(finding) || finding.kind === "context" || countOf(wantedOf(finding.cluster)) > 0;
    return time < until && seconds(story.end) >= since && (time >= since || goesOn());
  }
  return content.incidents.flatMap((story) => {
    const steps = story.steps
      .filter((step) => isWanted(step.finding) && (!period || isInPeriod(step, story)))
      .map(withinFilters);
    if (steps.every(({ finding }) => finding.kind === "context")) return [];
    const level = levelOf(steps.map((step) => step.finding));
    return { ...story, steps, level, left_out: story.left_out + story.steps.length - steps.length };
  });
}

// The one to read first: of the latest, the one with the most findings.
const mainStory = (stories) =>
  stories.slice(-LISTED_STORIES).reduce((a, b) => (b.steps.length >= a.steps.length ? b : a));

// Enough of the time before to see what is usual, and for what has stopped, its last few messages.
function storyBars(story) {
  const [since, until] = [seconds(story.start), seconds(story.end)];
  const length = Math.max(until - since, 15 * MINUTE);
  const beats = story.steps
    .filter(({ finding }) => finding.kind === "stopped")
    .map(({ finding }) => {
      const times = wantedOf(finding.cluster).flatMap((series) => series.times.filter((time) => time < since));
      return since - ([...new Set(times)].sort((a, b) => b - a)[3] ?? since);
    });
  return barsOver(...around(since, until, largest([length, ...beats]), length / 2), 60);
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

function countIn(story, { finding }) {
  const own = wantedOf(finding.cluster);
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

function stepRow(step, story, bars) {
  const { finding, standouts } = step;
  const isTold = finding.value && standouts.some((text) => text.includes(finding.value));
  const isContext = finding.kind === "context";
  const chart =
    bars && !isContext && entryOf.has(finding.cluster) && plot("small", bars, levelLayers(wantedOf(finding.cluster)));
  if (chart) chart.lastChild.append(stretch("onset", bars, seconds(story.start), seconds(story.start)));
  const facts = [kindTag(finding.kind), html("b", {}, finding.program), !isContext && levelName(finding.level)];
  return html(
    "li",
    { class: `step ${isContext ? "aside" : ""}` },
    html("time", {}, bars && clockOf(seconds(finding.time), 19)),
    div(
      "what",
      div("facts", facts, span("soft", stepFacts(step, story))),
      clusterLink(finding.cluster, template(finding.template, step.fillings)),
      div(
        "standouts",
        [isTold ? "" : finding.value, ...standouts].map((text) => text && html("mark", {}, text)),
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
  const onclick = () => (unfolded.set(key, PAGE), drawPage(), byId(story.id).querySelector("ol a")?.focus());
  const more = `These are the first, the gravest and the largest. Show all ${number(story.steps.length)} findings`;
  return [html("ol", {}, steps.map(row)), html("button", { class: "more", onclick }, more)];
}

function storyTimes(story) {
  const [since, until] = [seconds(story.start), seconds(story.end)];
  return content.period ? periodText(since, until) : "";
}

function storyText(story) {
  const lines = story.steps.flatMap((step) => {
    const { time, kind, program, level, template, value } = step.finding;
    const facts = joined(kind, program, level, stepFacts(step, story), value, ...step.standouts);
    const text = (step.line?.text ?? template).split("\n").map((line) => `          ${line}`);
    return [`${content.period ? clockOf(seconds(time), 19) : "-       "}  ${facts}`, ...text];
  });
  const title = joined(story.id, content.period && `${storyTimes(story)} ${zoneAt(seconds(story.start))}`, story.host);
  // Indented, it stays text in Markdown too.
  return [title, ...lines].map((line) => `    ${visible(line)}\n`).join("");
}

function storyBody(story) {
  const [bars, first] = [content.period && storyBars(story), leadOf(story)];
  const copy = (event) => navigator.clipboard.writeText(storyText(story)).then(() => fill(event.target, "Copied"));
  const about = joined(
    bars &&
      story.end > story.start &&
      `Lasted ${story.is_cut ? "over " : ""}${lengthText(seconds(story.end) - seconds(story.start))}`,
    bars && story.noticed && `Noticed at ${clockOf(seconds(story.noticed), 19)}`,
    story.is_cut && "It goes on past the end of this report",
    story.left_out && `The filters leave out ${counted(story.left_out, "finding")}`,
  );
  const actions = [
    bars && link(narrowedTo(story), { class: "action" }, "Narrow the page to it"),
    navigator.clipboard && html("button", { class: "action", onclick: copy }, "Copy as text"),
  ];
  const isExact = first.line?.time === first.finding.time;
  return [
    div("about", span("soft", joined(story.id, about)), actions),
    first.line && quote(first.line, isExact ? "First line" : "Earliest line kept"),
    bars && div("step top", axis(bars, 4)),
    stepList(story, bars),
  ];
}

function storyCard(story, open) {
  const [isOpen, { finding, fillings }] = [open.includes(story.id), leadOf(story)];
  const toggled = isOpen ? open.filter((id) => id !== story.id) : [...open, story.id];
  const title = link(
    { open: toggled.join(" ") },
    { "data-key": story.id, "aria-expanded": isOpen },
    span("when", storyTimes(story)),
    levelName(story.level),
    span("lead", finding.program && `${finding.program}: `, template(finding.template, fillings)),
    span("soft", joined(content.hosts.length > 1 && story.host, counted(story.steps.length, "finding"))),
  );
  const names = `story ${story.level} ${isOpen || isPrinting ? "open" : ""}`;
  return html(
    "article",
    { class: names, id: story.id },
    html("h3", {}, title),
    (isOpen || isPrinting) && storyBody(story),
  );
}

function incidents(stories) {
  const untold = content.incident_count - content.incidents.length;
  const about = [
    content.baselines > 0 && `Against ${counted(content.baselines, "good run")}. `,
    stories.length < content.incidents.length &&
      `${number(stories.length)} of ${number(content.incidents.length)} pass the filters. `,
    untold > 0 && `${counted(untold, "earlier incident")} left out; make a report with --until for those. `,
  ];
  if (!stories.length) {
    const why =
      content.period || content.baselines
        ? `None. ${content.note}`
        : "None can be found without times; name a good run with --baseline.";
    return heading("Incidents", about, !content.incidents.length && why);
  }
  const open = view.open?.split(" ").filter(Boolean) ?? [mainStory(stories).id];
  const firstOpen = stories.findIndex((story) => open.includes(story.id));
  const earlier = unfolded.has("stories")
    ? 0
    : Math.max(Math.min(stories.length - LISTED_STORIES, firstOpen < 0 ? Infinity : firstOpen), 0);
  const onclick = () => (unfolded.set("stories"), drawPage());
  return [
    heading("Incidents", about),
    earlier > 0 &&
      html(
        "button",
        { class: "more", onclick },
        counted(earlier, "earlier incident"),
        span("on-paper", " not printed"),
      ),
    stories.slice(earlier).map((story) => storyCard(story, open)),
  ];
}
