// The changes, and the searchable table of clusters. A row opens to show its examples.

const entryOf = new Map(content.entries.map((entry) => [entry.cluster.id, entry]));
const ORDERS = {
  Count: (a, b) => b.count - a.count,
  Level: (a, b) => LEVELS.indexOf(b.level) - LEVELS.indexOf(a.level),
  Program: (a, b) => a.program.localeCompare(b.program),
};
let order = { by: "Count", sign: 1 };

function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (entry) => {
    const { id, name, program, template } = entry.cluster;
    entry.haystack ??= [id, name, program, template, ...entry.examples.map((e) => e.text)].join("\n").toLowerCase();
    return words.every((word) => entry.haystack.includes(word));
  };
}

function toggleExamples(row, entry) {
  const isOpen = row.getAttribute("aria-expanded") === "true";
  row.setAttribute("aria-expanded", !isOpen);
  if (isOpen) return row.nextSibling.remove();
  const examples = entry.examples.flatMap((e) => [html("small", {}, e.origin), html("pre", {}, e.text)]);
  const cell = html("td", { colspan: row.children.length }, `Seen from ${entry.seen}`, examples);
  row.after(html("tr", { class: "examples" }, cell));
}

function clusterRow(cluster, first, note) {
  const entry = entryOf.get(cluster.id);
  const tags = [cluster.name, cluster.muted && "muted"].filter(Boolean);
  const row = html(
    "tr",
    { class: "row", tabindex: 0, onkeydown: (event) => event.key === "Enter" && row.click() },
    first,
    html("td", {}, html("code", { class: "id" }, cluster.id)),
    html("td", { class: "number" }, number(cluster.count)),
    html("td", { class: cluster.level }, cluster.level),
    html("td", { class: "program", title: cluster.program }, cluster.program),
    html("td", { class: "trend" }, entry && sparkline(entry.cluster.history)),
    html(
      "td",
      { class: "wide" },
      tags.map((tag) => html("span", { class: "tag" }, tag)),
      template(cluster.template),
      note && html("small", {}, note),
    ),
  );
  if (entry) row.addEventListener("click", () => toggleExamples(row, entry));
  return row;
}

// Rows are made a page at a time, so thousands of them cost nothing until they are asked for.
function pagedTable(pane, titles, items, makeRow, firstPage) {
  const [body, more] = [html("tbody"), html("button", { class: "more", onclick: () => addRows(200) })];
  let shown = 0;
  function addRows(count) {
    body.append(...items.slice(shown, shown + count).map(makeRow));
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
  }
  const heads = titles.map((title) => html("th", { class: (title.title ?? title) === "Count" ? "number" : "" }, title));
  pane.replaceChildren(html("table", {}, html("thead", {}, html("tr", {}, heads)), body), more);
  addRows(firstPage);
}

function drawChanges() {
  const { changes, note } = content.changes;
  byId("changes-period").append(`${content.changes_period}. ${note ?? ""}`);
  if (!changes.length) return byId("changes").append("Nothing is new, surging or gone quiet.");
  const kind = (change) => html("td", {}, html("span", { class: `tag ${change.kind}` }, change.kind));
  const titles = ["Change", "ID", "Count", "Level", "Program", "Trend", "Template"];
  pagedTable(byId("changes"), titles, changes, (change) => clusterRow(change, kind(change), change.why), 10);
}

function sortButton(title) {
  const arrow = order.by === title ? (order.sign > 0 ? " ↓" : " ↑") : "";
  function onclick() {
    order = { by: title, sign: order.by === title ? -order.sign : 1 };
    drawClusters();
  }
  return html("button", { title, onclick }, title + arrow);
}

function drawClusters() {
  const [topic, level] = [byId("topic").value, Number(byId("level").value)];
  const clusters = content.entries
    .filter(matcher(byId("search").value))
    .map((entry) => entry.cluster)
    .filter((c) => LEVELS.indexOf(c.level) >= level && (!topic || String(c.topic) === topic))
    .sort((a, b) => order.sign * ORDERS[order.by](a, b));
  const messages = counted(sum(clusters.map((cluster) => cluster.count)), "message");
  byId("matches").textContent = `${number(clusters.length)} of ${number(content.entries.length)}, with ${messages}`;
  const titles = ["ID", ...Object.keys(ORDERS).map(sortButton), "Trend", "Template"];
  pagedTable(byId("clusters"), titles, clusters, (cluster) => clusterRow(cluster), 50);
  const rows = byId("clusters").querySelectorAll(".row");
  if (rows.length === 1) rows[0].click();
}

function findClusters(text, topic) {
  [byId("search").value, byId("topic").value, byId("level").value] = [text, topic, 0];
  drawClusters();
  byId("clusters-section").scrollIntoView({ behavior: "smooth" });
}

function startClusters() {
  const options = content.topics.map((t) => html("option", { value: t.id }, `${t.id}: ${t.name ?? t.title}`));
  byId("topic").append(html("option", { value: "" }, "Any topic"), ...options);
  byId("topic").hidden = !options.length;
  for (const id of ["search", "topic", "level"]) byId(id).addEventListener("input", drawClusters);
  drawClusters();
}
