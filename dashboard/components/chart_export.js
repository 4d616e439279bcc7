// Saves the displayed chart. For a GIF, it captures the frames and Python encodes them.
const CHART = ".st-key-chart-area svg.marks";
const FRAME_INPUT = '.st-key-chart-area .vega-bindings input[name="frame"]';
const PNG_WIDTH = 2400;
const GIF_WIDTH = 960;
const CAPTION_HEIGHT = 36;
const REDRAW_DELAY_MS = 30;

const readAsDataUrl = (blob) =>
  new Promise((resolve) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result) });
    reader.readAsDataURL(blob);
  });

// A saved file cannot load the page's font, and a wider fallback would make its labels overlap.
async function buildInlineFontFace(family) {
  const fontFace = [...document.styleSheets]
    .flatMap((sheet) => [...sheet.cssRules].filter((rule) => rule instanceof CSSFontFaceRule))
    .find((rule) => family.startsWith(rule.style.fontFamily) && rule.style.fontStyle !== "italic");
  const [source, path] = fontFace.cssText.match(/url\("(.*?)"\)/);
  const response = await fetch(new URL(path, fontFace.parentStyleSheet.href ?? location));
  return fontFace.cssText.replace(source, `url("${await readAsDataUrl(await response.blob())}")`);
}

export default function ({ data: { fileStem, frames, gif }, parentElement, setTriggerValue }) {
  const getTheme = () => getComputedStyle(document.querySelector(".stApp"));

  function saveFile(href, extension) {
    const download = `${fileStem}.${extension}`;
    Object.assign(document.createElement("a"), { href, download }).click();
  }
  async function renderSvgUrl() {
    const { color, backgroundColor, fontFamily } = getTheme();
    const svg = document.querySelector(CHART).cloneNode(true);
    Object.assign(svg.style, { color, backgroundColor });
    const style = document.createElementNS(svg.namespaceURI, "style");
    style.textContent = await (parentElement.fontFace ??= buildInlineFontFace(fontFamily));
    svg.prepend(style);
    const markup = new XMLSerializer().serializeToString(svg);
    return readAsDataUrl(new Blob([markup], { type: "image/svg+xml" }));
  }
  async function renderPngUrl(width, caption = "") {
    const image = Object.assign(new Image(), { src: await renderSvgUrl() });
    await image.decode();
    const { color, backgroundColor, fontFamily } = getTheme();
    const height = (width * image.height) / image.width;
    const canvas = Object.assign(document.createElement("canvas"), { width });
    canvas.height = height + (caption ? CAPTION_HEIGHT : 0);
    const context = canvas.getContext("2d");
    context.fillStyle = backgroundColor;
    context.fillRect(0, 0, width, canvas.height);
    context.drawImage(image, 0, 0, width, height);
    Object.assign(context, { fillStyle: color, font: `18px ${fontFamily}` });
    context.fillText(caption, 12, height + 24);
    return canvas.toDataURL();
  }
  async function captureFrames() {
    const frameInput = document.querySelector(FRAME_INPUT);
    const setFrame = (value) =>
      Object.assign(frameInput, { value }).dispatchEvent(new Event("input"));
    const originalFrame = frameInput.value;
    const pngUrls = [];
    for (const [frame, caption] of frames) {
      setFrame(frame);
      await new Promise((resolve) => setTimeout(resolve, REDRAW_DELAY_MS));
      pngUrls.push(await renderPngUrl(GIF_WIDTH, caption));
    }
    setFrame(originalFrame);
    setTriggerValue("captured", pngUrls);
  }

  const actions = {
    png: async () => saveFile(await renderPngUrl(PNG_WIDTH), "png"),
    svg: async () => saveFile(await renderSvgUrl(), "svg"),
    gif: captureFrames,
  };
  for (const button of parentElement.querySelectorAll("button")) {
    button.hidden = button.name === "gif" && !frames.length;
    button.onclick = async () => {
      button.disabled = true;
      await actions[button.name]().finally(() => (button.disabled = false));
    };
  }
  if (gif && gif.id !== parentElement.savedGifId) saveFile(gif.url, "gif");
  parentElement.savedGifId = gif?.id;
}
