function drawHeader() {
  const few = (names, noun) => (names.length > 3 ? counted(names.length, noun) : names.join(", "));
  const title = visible(["Log report", few(content.hosts, "host")].filter(Boolean).join(": "));
  document.title = byId("title").textContent = title;
  byId("subtitle").textContent = visible(`${content.period} · ${few(content.sources, "source")}`);
  const figures = {
    message: content.messages,
    cluster: content.entries.length,
    ...(content.topics.length && { topic: content.topics.length }),
    change: content.changes.changes.length,
    ...(content.overflow && { "overflow message": content.overflow }),
  };
  for (const [name, value] of Object.entries(figures)) {
    byId("figures").append(html("div", {}, html("dt", {}, value === 1 ? name : `${name}s`), html("dd", {}, number(value))));
  }
}

drawHeader();
drawChanges();
startTimeline();
drawClouds();
startDendrogram();
startClusters();
