// Colours as they are painted: `contrasts` for all text, `painted` for a list of CSS colours.
const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

function painted(colours) {
  for (const colour of ["white", ...colours]) {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
  }
  return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
}

function contrasts() {
  const hasText = (node) =>
    [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());
  return [...document.querySelectorAll("body *")]
    .filter((node) => hasText(node) && node.checkVisibility())
    .map((node) => {
      const layers = [];
      for (let above = node; above; above = above.parentElement) {
        const bar = above.querySelector(":scope > .share");
        if (bar) layers.unshift(getComputedStyle(bar));
        layers.unshift(getComputedStyle(above));
      }
      if (layers.some((style) => style.opacity !== "1")) throw new Error(`faded: ${node.outerHTML}`);
      const behind = layers.map((style) => style.backgroundColor);
      return [node.outerHTML.slice(0, 80), painted([...behind, getComputedStyle(node).color]), painted(behind)];
    });
}
