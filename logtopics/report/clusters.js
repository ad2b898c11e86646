// The list of clusters, and the changes that are in no incident.

const firstOf = ({ series }) => smallest(series.map(({ first }) => first));
const ORDERS = new Map([
  ["largest", (a, b) => b.count - a.count],
  ["rarest", (a, b) => a.count - b.count],
  ["worst", (a, b) => LEVELS.indexOf(levelOf(b.series)) - LEVELS.indexOf(levelOf(a.series))],
  ["newest", (a, b) => firstOf(b) - firstOf(a)],
]);

// Of a shared cluster, each with its own count.
function programsText(series) {
  const groups = groupsBy("program", series);
  if (groups.length < 2) return groups[0]?.name;
  const named = groups.slice(0, 3).map(({ name, count }) => `${name || "(none)"}\u00a0${number(count)}`);
  return named.join(", ") + (groups.length > 3 ? `, ${groups.length - 3}\u00a0more` : "");
}

function clusterTitle({ id, name, muted, template: text }) {
  return clusterLink(
    id,
    [name, muted && "muted"].map((tag) => tag && span("tag", tag)),
    template(text),
  );
}

function clusterRow(cluster, first, level, programs, bars, ...more) {
  return html(
    "li",
    { class: "row" },
    first,
    levelName(level),
    span("programs", programs),
    bars ? plot("spark", bars, levelLayers(wantedOf(cluster.id))) : span(""),
    div("what", clusterTitle(cluster), more),
  );
}

function clusters(groups, overflow) {
  const [sort, bars] = [ORDERS.has(view.sort) ? view.sort : "largest", content.period && barsInView(40)];
  const orders = [...ORDERS.keys()].filter((name) => bars || name !== "newest");
  const row = ({ name, series, count }) =>
    clusterRow(entryOf.get(name).cluster, span("count", number(count)), levelOf(series), programsText(series), bars);
  const about = `${counted(sum(groups.map(({ count }) => count)), "message")} in ${counted(groups.length, "cluster")}`;
  const title = heading(
    "Clusters",
    about,
    overflow > 0 && `; ${number(overflow)} more are overflow, which has no cluster`,
  );
  title.append(
    div(
      "orders",
      orders.map((name) => link({ sort: name }, { class: "action", "aria-current": name === sort }, name)),
    ),
  );
  return [
    title,
    paged("clusters", html("ul", {}), groups.toSorted(ORDERS.get(sort)), isPrinting ? PAGE : 25, row, "cluster"),
  ];
}

function changes() {
  if (!content.changes) return null;
  const [since, until, period] = [seconds(content.changes.since), seconds(content.changes.until), chosenPeriod()];
  const told = new Set(content.incidents.flatMap(({ id, steps }) => steps.map(({ finding }) => id + finding.cluster)));
  const isInPeriod = ({ id, kind }) =>
    !period || (period[0] < until && since < period[1] && (kind === "quiet" || countOf(wantedOf(id))));
  const rows = content.changes.changes.filter(
    (change) =>
      !told.has(change.incident + change.id) && isWanted({ ...change, cluster: change.id }) && isInPeriod(change),
  );
  if (!rows.length) return null;
  const bars =
    content.period &&
    (content.baselines ? barsInView(40) : barsOver(...around(since, until, 3 * (until - since), 0), 40));
  function row(change) {
    const why = div("soft", change.why);
    return clusterRow(
      change,
      span("", kindTag(change.kind)),
      change.level,
      programsText(wantedOf(change.id)) ?? change.program,
      bars,
      why,
    );
  }
  const against = content.baselines ? "Against the good runs" : `${periodText(since, until)}, against the time before`;
  return [
    heading(content.incidents.length ? "Other changes" : "Changes", `${against}. ${content.changes.note ?? ""}`),
    paged("changes", html("ul", {}), rows, isPrinting ? PAGE : 5, row, "change"),
  ];
}
