// Draws the page for the address, and again whenever that changes.

function drawPage() {
  applyView();
  const wanted = allSeries.filter((series) => series.isWanted);
  const [message, stories, storiesAtAnyTime] = [countOf(wanted), wantedStories(chosenPeriod()), wantedStories(null)];
  const groups = groupsBy("cluster", wanted).filter(({ name }) => name);
  const [topic, ofAnyTopic] = [topicGroups(wanted).length, allSeries.filter((series) => passes(series, "topic"))];
  assignColours(topicGroups(ofAnyTopic));
  keepingPlace(() => {
    drawAbout(storiesAtAnyTime);
    drawFigures({ incident: stories.length, message, cluster: groups.length, ...(topicOf.size && { topic }) });
    FACETS.forEach(drawFilter);
    byId("text").value = view.text ?? "";
    drawNarrowed(message);
    fill(byId("timeline"), timeline(wanted, storiesAtAnyTime));
    fill(byId("incidents"), incidents(stories));
    fill(byId("changes"), changes());
    fill(byId("topics"), topics(ofAnyTopic));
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
for (const type of ["beforeprint", "afterprint"]) {
  addEventListener(type, () => {
    isPrinting = type === "beforeprint";
    drawPage();
  });
}
draw();
if (view.open) byId(view.open.split(" ")[0])?.scrollIntoView({ block: "nearest" });
