function drawHeader() {
  const few = (names, noun) => (names.length > 3 ? counted(names.length, noun) : names.join(", "));
  const title = visible(["Log report", few(content.hosts, "host")].filter(Boolean).join(": "));
  document.title = byId("title").textContent = title;
  byId("subtitle").textContent = visible(`${content.period} · ${few(content.sources, "source")}`);
  const figures = {
    messages: content.messages,
    clusters: content.entries.length,
    ...(content.topics.length && { topics: content.topics.length }),
    changes: content.changes.changes.length,
    ...(content.overflow && { overflow: content.overflow }),
  };
  for (const [name, value] of Object.entries(figures)) {
    byId("figures").append(html("div", {}, html("dt", {}, name), html("dd", {}, number(value))));
  }
}

drawHeader();
drawChanges();
startTimeline();
drawClouds();
startDendrogram();
startClusters();
