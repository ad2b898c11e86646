// What the reader has chosen. It lives in the address, and everything is drawn from it.

const FACETS = ["program", "level", "topic", "host", "source"];
const NO_FILTERS = Object.fromEntries([...FACETS, "text", "from", "to"].map((name) => [name, null]));
let view = {};

function readAddress() {
  view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!LEVELS.includes(view.level)) delete view.level;
  if (!content.period || !(seconds(view.from) < seconds(view.to))) {
    delete view.from;
    delete view.to;
  }
}

// A change to null removes a choice, and any step closes the open cluster.
function addressWith(changes) {
  const pairs = Object.entries({ ...view, cluster: null, ...changes }).filter(([, value]) => value !== null);
  return `#${String(new URLSearchParams(pairs)).replaceAll("%3A", ":") || "all="}`;
}

function go(changes, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", addressWith(changes));
  draw();
}

// Its key finds it again, for the focus, when the page has been drawn anew.
function link(changes, attributes, ...children) {
  return html("a", { href: addressWith(changes), "data-key": JSON.stringify(changes), ...attributes }, children);
}

// A cluster that has no message in the report has nothing more to show.
const clusterLink = (id, ...children) =>
  entryOf.has(id) ? link({ cluster: id }, { class: "cluster" }, children) : span("cluster", children);

function during(since, until) {
  const [from, to] = [cellStart(since), cellEnd(Math.max(until, since + 1))].map(
    (time) => `${isoOf(time).slice(0, 16)}Z`,
  );
  return { from, to };
}

// The chosen period in whole cells, or null.
function chosenPeriod() {
  if (!view.from) return null;
  const within = (iso) => Math.min(Math.max(seconds(iso), content.period[0] - DAY), content.period[1] + DAY);
  return [cellStart(within(view.from)), cellEnd(within(view.to))];
}

// What has the focus keeps it, and stays where it is on the screen.
function keepingPlace(redraw) {
  const old = document.activeElement;
  const [home, key, top] = [old.closest("[tabindex='-1']"), old.dataset.key, old.getBoundingClientRect().top];
  redraw();
  if (!home) return;
  const twin = old.isConnected
    ? old
    : [...home.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  (twin ?? home).focus({ preventScroll: true });
  if (twin) scrollBy(0, twin.getBoundingClientRect().top - top);
}
