// A card for each topic, with its words. The largest topics have a colour each.

const COLOURS = 8;
const topicOf = new Map(content.topics.map((topic, rank) => [String(topic.id), { ...topic, rank }]));

function topicName(id) {
  const topic = topicOf.get(id);
  return topic ? (topic.name ?? topic.title) : "no topic";
}

function topicColour(id) {
  const rank = topicOf.size ? topicOf.get(id)?.rank : 0;
  return rank < COLOURS ? `var(--topic-${rank})` : "var(--other)";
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

function topics() {
  const all = allSeries.filter((series) => passes(series, "topic"));
  const groups = groupsBy("topic", all).filter(({ name }) => topicOf.has(name));
  if (!groups.length) return null;
  const [bars, total] = [content.period && barsInView(60), countOf(all)];
  const first = Math.max(isNarrow() ? 4 : COLOURS, groups.findIndex(({ name }) => name === view.topic) + 1);
  return [
    heading("Topics", "Messages that come together. Choose one to narrow the page to it."),
    paged("topics", html("ul", { class: "cards" }), groups, first, (group) => topicCard(group, total, bars), "topic"),
  ];
}
