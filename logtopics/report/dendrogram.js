// The tree over all clusters. Only the rows in view are drawn, so its size does not matter.

const TREE = { left: 14, span: 300, row: 20, scale: 26, view: 519 };
let forest = { leaves: [], forks: [], roots: [] };

// A leaf has an `entry`; a fork has `children`. Clusters that the filter rejects are left out.
function growForest(isWanted) {
  const nodes = content.entries.map((entry) => (isWanted(entry) ? { entry, height: 0, count: entry.cluster.count } : null));
  const forks = [];
  for (const [height, first, second] of content.dendrogram.joins) {
    const children = [nodes[first], nodes[second]].filter(Boolean).sort((a, b) => b.count - a.count);
    if (children.length === 2) forks.push({ children, height, count: children[0].count + children[1].count });
    nodes[first] = children.length === 2 ? forks.at(-1) : children[0];
    nodes[second] = null;
  }
  const roots = nodes.filter(Boolean).sort((a, b) => !a.children - !b.children || b.count - a.count);
  const [leaves, pending] = [[], [...roots].reverse()];
  while (pending.length) {
    const node = pending.pop();
    if (node.entry) node.row = leaves.push(node) - 1;
    else pending.push(node.children[1], node.children[0]);
  }
  for (const fork of forks) fork.row = (fork.children[0].row + fork.children[1].row) / 2;
  forest = { leaves, forks, roots };
  moveCut(byId("cut").valueAsNumber);
}

// What is joined below the cut shares a colour. A cluster that stays alone has none.
function moveCut(height) {
  byId("cut").value = height;
  const cut = byId("cut").valueAsNumber;
  const pending = forest.roots.map((root) => [root, null]).reverse();
  let coloured = 0;
  while (pending.length) {
    const [node, inherited] = pending.pop();
    const isJoined = node.children && node.height <= cut + 1e-6;
    node.colour = inherited ?? (isJoined ? PALETTE[coloured++ % PALETTE.length] : null);
    if (node.children) pending.push([node.children[1], node.colour], [node.children[0], node.colour]);
  }
  const groups = forest.leaves.length - forest.forks.filter((fork) => fork.colour).length;
  byId("cut-value").value = cut.toFixed(2);
  byId("groups").textContent =
    `${counted(forest.leaves.length, "cluster")} in ${counted(groups, "group")}, by ${content.dendrogram.distance}`;
  drawTree();
}

function drawTree() {
  const { left, span, row, scale } = TREE;
  const [pane, whole] = [byId("tree"), scale + forest.leaves.length * row + 4];
  const view = Math.min(TREE.view, whole);
  const x = (height) => left + span * (1 - height);
  const y = (node) => scale + (node.row + 0.5) * row - pane.scrollTop;
  const parts = [];
  for (const fork of forest.forks) {
    const [upper, lower] = fork.children;
    if (y(lower) < 0 || y(upper) > view) continue;
    const d = `M${x(upper.height)} ${Math.max(y(upper), -9)}H${x(fork.height)}V${Math.min(y(lower), view + 9)}H${x(lower.height)}`;
    parts.push(svg("path", { class: "link", d, style: { color: fork.colour ?? "var(--faint)" } }));
  }
  const first = Math.floor(pane.scrollTop / row);
  for (const leaf of forest.leaves.slice(first, first + view / row + 1)) {
    const { id, count, template } = leaf.entry.cluster;
    const label = `${id} ${number(count).padStart(9)}  ${template.slice(0, 200)}`;
    const text = { class: "leaf", x: x(0) + 12, y: y(leaf) + 4, onclick: () => findClusters(id, "") };
    parts.push(
      svg("circle", { cx: x(0), cy: y(leaf), r: 3, style: { fill: leaf.colour ?? "var(--faint)" } }),
      svg("text", { ...text, style: { color: leaf.colour ?? "var(--ink)" } }, label),
    );
  }
  const cut = x(byId("cut").valueAsNumber);
  parts.push(
    svg("rect", { class: "scale", width: "100%", height: scale - 4 }),
    [0, 0.2, 0.4, 0.6, 0.8, 1].map((h) => svg("text", { class: "axis", x: x(h), y: 15, "text-anchor": "middle" }, h.toFixed(1))),
    svg("line", { class: "cut", x1: cut, x2: cut, y1: scale - 6, y2: view }),
    svg("rect", { class: "handle", width: x(0) + 6, height: view }),
  );
  const [picture, spacer] = pane.children;
  picture.setAttribute("height", view);
  picture.replaceChildren(...parts.flat());
  spacer.style.height = `${whole - view}px`;
}

function startDendrogram() {
  byId("tree-section").hidden = !content.dendrogram;
  if (!content.dendrogram) return;
  const heightAt = (event) => 1 - (event.clientX - picture.getBoundingClientRect().left - TREE.left) / TREE.span;
  const picture = svg("svg", {
    width: "100%",
    onpointerdown(event) {
      if (!event.target.matches(".handle")) return;
      picture.setPointerCapture(event.pointerId);
      moveCut(heightAt(event));
    },
    onpointermove: (event) => picture.hasPointerCapture(event.pointerId) && moveCut(heightAt(event)),
  });
  byId("tree").append(picture, html("div"));
  byId("tree").addEventListener("scroll", drawTree);
  byId("cut").value = content.dendrogram.cut;
  byId("cut").addEventListener("input", (event) => moveCut(event.target.valueAsNumber));
  byId("tree-search").addEventListener("input", (event) => {
    byId("tree").scrollTop = 0;
    growForest(matcher(event.target.value));
  });
  growForest(() => true);
}
