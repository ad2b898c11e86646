// The list of incidents. Each opens as a story, with its first line.

const LISTED_STORIES = 12;

// From its first finding to its last.
function narrowedTo(story) {
  const times = [story.start, story.end, ...story.steps.map(({ finding }) => finding.time)].map(seconds);
  return { ...during(smallest(times), largest(times) + (story.is_cut ? 0 : 1)), open: story.id };
}

// With only the steps that pass the page's filters.
function wantedStories(period) {
  function isInPeriod({ finding }, story) {
    const [time, [since, until]] = [seconds(finding.time), period];
    const goesOn = () => isAbsence(finding) || finding.kind === "context" || countOf(wantedOf(finding.cluster)) > 0;
    return time < until && Math.max(seconds(story.end), time) >= since && (time >= since || goesOn());
  }
  return content.incidents.flatMap((story) => {
    const steps = story.steps
      .filter((step) => isWanted(step.finding) && (!period || isInPeriod(step, story)))
      .map(withinFilters);
    const isElsewhere = story.host && (view.host ?? story.host) !== story.host;
    if (isElsewhere || steps.every(({ finding }) => finding.kind === "context")) return [];
    const level = levelOf(steps.map((step) => step.finding));
    return { ...story, steps, level, left_out: story.left_out + story.steps.length - steps.length };
  });
}

// The one to read first: of the latest, the one with the most findings.
const mainStory = (stories) =>
  stories.slice(-LISTED_STORIES).reduce((a, b) => (b.steps.length >= a.steps.length ? b : a));

function storyTimes(story) {
  const [since, until] = [seconds(story.start), seconds(story.end)];
  return content.period ? periodText(since, until) : "";
}

function storyText(story) {
  const lines = story.steps.flatMap((step) => {
    const { kind, program, level, template } = step.finding;
    const facts = joined(kind, program, level, stepFacts(step, story), ...standouts(step));
    const text = (step.line?.text ?? template).split("\n").map((line) => `          ${line}`);
    return [`${stepTime(step, story).padEnd(8)}  ${facts}`, ...text];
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
  const names = `story ${isOpen || isPrinting ? "open" : ""}`;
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
  const surplus = unfolded.has("stories") ? 0 : Math.max(stories.length - LISTED_STORIES, 0);
  const earlier = firstOpen < 0 ? surplus : Math.min(surplus, firstOpen);
  const label = [counted(earlier, "earlier incident"), span("on-paper", " not printed")];
  return [
    heading("Incidents", about),
    earlier > 0 && unfolder("stories", "#incidents h3 a", label),
    stories.slice(earlier).map((story) => storyCard(story, open)),
  ];
}
