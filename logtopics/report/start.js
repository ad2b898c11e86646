// The header and the filters, and the drawing of the page for the address.

function choiceName(facet, name) {
  if (facet === "level") return name === "critical" ? name : `${name} or worse`;
  if (facet === "topic") return topicName(name);
  const isShort =
    facet === "source" && content.sources.filter((source) => fileName(source) === fileName(name)).length === 1;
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

function drawHeader(figures, stories) {
  const few = (names, noun) => (names.length > 3 ? counted(names.length, noun) : names.map(fileName).join(", "));
  const { period, filters, undated } = content;
  const flags = Object.entries(filters).flatMap(([name, values]) =>
    [values].flat().map((value) => `--${name} ${name === "since" || name === "until" ? localTime(value) : value}`),
  );
  const uncharted = sum(
    allSeries.filter((series) => !isUndated(series)).map(({ total, counts }) => total - sum(counts)),
  );
  const folders = new Set(content.sources.map((source) => source.slice(0, source.lastIndexOf("/") + 1)));
  const folder = folders.size === 1 && content.sources.length > 1 ? ` in ${[...folders]}` : "";
  const main = stories.length > 1 && mainStory(stories);
  document.title = visible(["Log report", few(content.hosts, "host")].filter(Boolean).join(": "));
  fill(
    byId("about"),
    html("h1", {}, document.title),
    note(joined(period && `${periodText(...period)} ${zoneAt(period[1])}`, few(content.sources, "source") + folder)),
    flags.length > 0 &&
      html(
        "p",
        { id: "made-with" },
        "Made with ",
        html("code", {}, flags.join(" ")),
        filters.since ? ". Incidents and changes begin then; the time before is here to compare with." : ".",
      ),
    undated.length > 0 &&
      html(
        "p",
        { id: "undated" },
        `No times were found in ${few(undated, "source")}, so those messages are counted but are on no chart.`,
      ),
    uncharted > 0 && note(`Counted, but outside the history and so on no chart: ${counted(uncharted, "message")}.`),
    main &&
      html(
        "p",
        { id: "main" },
        "Largest incident: ",
        link(narrowedTo(main), {}, `${storyTimes(main)}, ${leadOf(main).finding.program}`),
      ),
  );
  const figure = ([name, value]) =>
    div("", html("dt", {}, value === 1 ? name : `${name}s`), html("dd", {}, number(value)));
  fill(byId("figures"), Object.entries(figures).map(figure));
}

function drawPage() {
  applyView();
  const wanted = allSeries.filter((series) => series.isWanted);
  const [message, stories, storiesAtAnyTime] = [countOf(wanted), wantedStories(chosenPeriod()), wantedStories(null)];
  const groups = groupsBy("cluster", wanted).filter(({ name }) => name);
  const topic = groupsBy("topic", wanted).filter(({ name }) => topicOf.has(name)).length;
  keepingPlace(() => {
    drawHeader(
      { incident: stories.length, message, cluster: groups.length, ...(topicOf.size && { topic }) },
      storiesAtAnyTime,
    );
    FACETS.forEach(drawFilter);
    byId("text").value = view.text ?? "";
    drawNarrowed(message);
    fill(byId("timeline"), timeline(wanted, storiesAtAnyTime));
    fill(byId("incidents"), incidents(stories));
    fill(byId("changes"), changes());
    fill(byId("topics"), topics());
    fill(byId("clusters"), clusters(groups, message - sum(groups.map(({ count }) => count))));
    drawDendrogram(groups);
  });
}

// Opening a cluster leaves the page as it is, so the focus can return to where it was.
let drawnAddress = null;

function draw() {
  readAddress();
  if (!view.cluster) byId("detail").close();
  if (drawnAddress !== addressWith({})) drawPage();
  drawnAddress = addressWith({});
  drawDetail();
}

for (const facet of FACETS) {
  byId(facet).addEventListener("input", ({ target }) => go({ [facet]: target.selectedIndex ? target.value : null }));
}
byId("text").addEventListener("input", ({ target }) => go({ text: target.value || null }, "text" in view));
byId("cut").addEventListener("input", ({ target }) => go({ cut: target.value }, "cut" in view));
byId("detail").addEventListener("close", ({ target }) => !target.open && entryOf.has(view.cluster) && go({}));
addEventListener("hashchange", draw);
addEventListener("beforeprint", () => ((isPrinting = true), drawPage()));
addEventListener("afterprint", () => ((isPrinting = false), drawPage()));
draw();
if (view.open) byId(view.open.split(" ")[0])?.scrollIntoView({ block: "nearest" });
