// A card for each topic, with its words.

const COLOURS = 8;
const topicOf = new Map(content.topics.map((topic, rank) => [String(topic.id), { ...topic, rank }]));
let colourOf = new Map();

function topicName(id) {
  const topic = topicOf.get(id);
  return topic ? (topic.name ?? topic.title) : "no topic";
}

// The largest in the view have a colour each. Those that are large in the whole report keep their own.
function assignColours(groups) {
  const leading = groups.slice(0, COLOURS).map(({ name }) => topicOf.get(name));
  const free = [...Array(COLOURS).keys()].filter((colour) => leading.every(({ rank }) => rank !== colour));
  colourOf = new Map(leading.map(({ id, rank }) => [String(id), rank < COLOURS ? rank : free.shift()]));
}

function topicColour(id) {
  const colour = topicOf.size ? colourOf.get(id) : 0;
  return colour === undefined ? "var(--other)" : `var(--topic-${colour})`;
}

// The likelier a word, the larger it is, and the nearer the middle.
function cloud({ words, weights }) {
  const placed = [];
  words.forEach((word, rank) => {
    const strength = Math.sqrt(weights[rank] / weights[0]);
    const style = { fontSize: `${Math.max(11, 20 * strength)}px`, fontWeight: strength > 0.8 ? 600 : 400 };
    placed[rank % 2 ? "unshift" : "push"](html("span", { style }, word));
  });
  return div("cloud", placed);
}

function topicCard({ name: id, series, count }, total, bars) {
  const [isChosen, colour] = [view.topic === id, topicColour(id)];
  const clusters = new Set(series.map(({ cluster }) => cluster)).size;
  return html(
    "li",
    {},
    link(
      { topic: isChosen ? null : id },
      { class: "topic", "data-key": id, "aria-current": isChosen },
      div("name", swatch(colour), topicName(id)),
      div("soft", joined(counted(count, "message"), percent(count, total), counted(clusters, "cluster"))),
      bars && plot("spark", bars, [{ colour, series }]),
      cloud(topicOf.get(id)),
    ),
  );
}

const topicGroups = (list) => groupsBy("topic", list).filter(({ name }) => topicOf.has(name));

// Of the series that pass every filter but the topic.
function topics(all) {
  const groups = topicGroups(all);
  if (!groups.length) return null;
  const [bars, total] = [content.period && barsInView(60), countOf(all)];
  const first = Math.max(isNarrow() ? 4 : COLOURS, groups.findIndex(({ name }) => name === view.topic) + 1);
  return [
    heading("Topics", "Messages that come together. Choose one to narrow the page to it."),
    paged("topics", html("ul", { class: "cards" }), groups, first, (group) => topicCard(group, total, bars), "topic"),
  ];
}
