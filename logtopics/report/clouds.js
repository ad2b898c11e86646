// A word cloud for each topic: each word takes the first free place on a spiral from the middle.

const CLOUD = { width: 260, height: 130, largest: 27, smallest: 10 };
const ruler = document.createElement("canvas").getContext("2d");

function freePlace(width, height, taken) {
  for (let angle = 0; angle < 110; angle += 0.2) {
    const x = CLOUD.width / 2 + 1.2 * angle * Math.cos(angle) - width / 2;
    const y = CLOUD.height / 2 + 0.6 * angle * Math.sin(angle) - height / 2;
    const fits = x >= 0 && y >= 0 && x + width <= CLOUD.width && y + height <= CLOUD.height;
    const hits = (box) => x < box.x + box.width && box.x < x + width && y < box.y + box.height && box.y < y + height;
    if (fits && !taken.some(hits)) return { x, y, width, height };
  }
  return null;
}

function cloudWords(topic, family) {
  const taken = [];
  return topic.words.map((word, rank) => {
    const strength = Math.sqrt(topic.weights[rank] / topic.weights[0]);
    const weight = strength > 0.7 ? 600 : 400;
    ruler.font = `${weight} 100px ${family}`;
    const length = ruler.measureText(word).width / 100;
    // A word that finds no room at its own size shrinks until it does.
    for (let size = Math.max(CLOUD.smallest, CLOUD.largest * strength); size >= CLOUD.smallest; size *= 0.85) {
      const box = freePlace(length * size + 7, size * 1.1, taken);
      if (!box) continue;
      taken.push(box);
      const place = { x: box.x + box.width / 2, y: box.y + size * 0.85, "text-anchor": "middle" };
      const look = { "font-size": size, "font-weight": weight, opacity: 0.65 + 0.35 * strength };
      return svg("text", { ...place, ...look }, word);
    }
    return null;
  });
}

function drawClouds() {
  const family = getComputedStyle(document.body).fontFamily;
  byId("topics-section").hidden = !content.topics.length;
  content.topics.forEach((topic, rank) => {
    const colour = topicColour(rank);
    const box = { viewBox: `0 0 ${CLOUD.width} ${CLOUD.height}`, color: colour };
    byId("clouds").append(html(
      "button",
      { class: "cloud", onclick: () => findClusters("", topic.id) },
      swatch(colour), `Topic ${topic.id}`, html("small", {}, counted(topic.count, "message")),
      svg("svg", box, cloudWords(topic, family)),
    ));
  });
}
