// Families of clusters, the largest first. Each branch is named by what its leaves share.

const chosenCut = () => (view.cut >= 0 && view.cut <= 1 ? Math.round(10 * view.cut) / 10 : 0);
const isJoined = (node) => node.distance <= chosenCut() + 1e-6;
const byCount = (a, b) => b.count - a.count;

// Without the clusters that the page's filters leave out.
function pruned(node, counts) {
  if (node.id) return counts.has(node.id) ? { ...node, count: counts.get(node.id) } : null;
  const children = node.children
    .map((child) => pruned(child, counts))
    .filter(Boolean)
    .sort(byCount);
  const total = (field) => sum(children.map((child) => child[field]));
  return children.length > 1 ? { ...node, children, count: total("count"), clusters: total("clusters") } : children[0];
}

const named = (node) => (node.template ? [node] : node.children.flatMap(named));
const groupCount = (node) => (isJoined(node) ? 1 : sum(node.children.map(groupCount)));

// A row for each node. `passing` are the branches whose lines go on below it.
function rowsOf(node, parent = null, passing = []) {
  const below = (child) => rowsOf(child, node, child === node.children.at(-1) ? passing : [...passing, node]);
  return [{ node, parent, passing }, ...node.children.flatMap(below)];
}

function branchRow({ node, parent, passing }) {
  const x = (other) => across(1 - other.distance);
  const line = (owner, x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, class: isJoined(owner) ? "joined" : "" });
  const isRepeat = !node.id && node.template === parent?.template; // its name is just above
  const [cut, y] = [across(1 - chosenCut()), isRepeat ? 4 : 12];
  const lines = svg(
    "svg",
    { "aria-hidden": true },
    svg("line", { class: "blade", x1: cut, x2: cut, y1: 0, y2: "100%" }),
    passing.map((other) => line(other, x(other), 0, x(other), "100%")),
    parent && [line(parent, x(parent), 0, x(parent), y), line(parent, x(parent), y, x(node), y)],
    !node.id && line(node, x(node), y, x(node), "100%"),
    svg("circle", {
      cx: x(node),
      cy: y,
      r: node.id || isRepeat ? 2.5 : 4,
      class: isJoined(node.id ? parent : node) ? "joined" : "",
    }),
  );
  if (isRepeat) return html("li", { class: "branch" }, div("lines", lines));
  const size = span("soft", ` ${counted(node.clusters, "cluster")}, at ${node.distance.toFixed(2)}`);
  const label = node.id
    ? clusterLink(node.id, template(node.template))
    : [html("b", {}, template(node.template ?? "")), size];
  return html(
    "li",
    { class: node.id ? "leaf" : "branch" },
    div("lines", lines),
    span("count", number(node.count)),
    div("what", label),
  );
}

function drawDendrogram(groups) {
  byId("dendrogram").hidden = !content.dendrogram || !groups.length;
  if (!content.dendrogram) return;
  const counts = new Map(groups.map(({ name, count }) => [name, count]));
  const roots = content.dendrogram.roots.map((root) => pruned(root, counts)).filter(Boolean);
  const families = roots
    .flatMap(named)
    .filter((root) => !root.id)
    .sort(byCount);
  const alone = groups.length - sum(families.map((family) => family.clusters));
  const family = (root) => {
    const rows = rowsOf(root);
    return html(
      "li",
      { class: "family" },
      paged(`family ${rows.at(-1).node.id}`, html("ul", {}), rows, 9, branchRow, "row"),
    );
  };
  byId("cut").value = chosenCut();
  fill(byId("cut-label"), `A cut at ${chosenCut().toFixed(1)} leaves ${counted(sum(roots.map(groupCount)), "group")}`);
  fill(
    byId("cut-steps"),
    Object.entries({ coarser: 0.1, finer: -0.1 }).map(([name, step]) =>
      link(
        { cut: Math.min(Math.max(chosenCut() + step, 0), 1).toFixed(1) },
        { class: "action", "data-key": name },
        name,
      ),
    ),
  );
  fill(
    byId("groups"),
    `Clusters that share wording, by ${content.dendrogram.distance}. ${number(alone)} share none and are not drawn.`,
  );
  fill(byId("families"), paged("families", html("ul", {}), families, 6, family, "tree"));
}
