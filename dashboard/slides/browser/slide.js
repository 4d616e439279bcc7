// One recorded slide: its title, chart, replay, controls and explanation.
import { createControl, describeControls } from "controls.js";
import { attachComponent, createElement, readPayload } from "dom.js";
import { createNodes } from "elements.js";
import { mountPlayer } from "player.js";
import { unwrapNotes } from "presenter_controls.js";

const createDiv = (className, ...children) => createElement("div", { className }, ...children);

/** Fills `chartArea`, which is in the document, with the chart and the replay of `variant`. */
async function drawVariant(chartArea, variant, context, deck) {
  const { replay } = variant;
  const mountCallbacks = [];
  const charts = [];
  chartArea.replaceChildren(...createNodes(variant.chart, { ...context, mountCallbacks, charts }));
  chartArea.insertAdjacentHTML("afterbegin", variant.style);
  const playerHost = createDiv("st-key-player");
  if (replay) chartArea.append(playerHost);
  await Promise.all(mountCallbacks.map((mount) => mount()));
  if (!replay || context.signal.aborted) return;

  const showFrame = (frame) => charts[0](frame, replay);
  if (context.isStatic) {
    const frame = replay.initialFrame || replay.captions.length - 1; // the first shows no result
    playerHost.append(replay.captions[frame]);
    return showFrame(frame);
  }
  const player = mountPlayer(attachComponent(playerHost, deck.components.player), {
    captions: replay.captions,
    frame: replay.initialFrame,
    onFrame: showFrame,
  });
  context.signal.addEventListener("abort", player.pause);
  if (replay.tables) player.play(); // a live lab also starts when it opens
}

/** Replaces the controls, but keeps the input that a user is dragging or has focused. */
function updateControls(controlArea, elements, changedKey) {
  const getInput = (control) =>
    [...control.querySelectorAll("[name]")].find((input) => input.name === changedKey);
  const oldControl = [...controlArea.children].find(getInput);
  const newControl = elements.find(getInput);
  if (!oldControl || !newControl) return controlArea.replaceChildren(...elements);
  const index = elements.indexOf(newControl);
  for (const child of [...controlArea.children]) if (child !== oldControl) child.remove();
  oldControl.before(...elements.slice(0, index));
  oldControl.after(...elements.slice(index + 1));
  const [oldInput, newInput] = [oldControl, newControl].map(getInput);
  if (oldInput.type === "range") {
    const { ariaValueText, selectOption } = newInput;
    Object.assign(oldInput, { ariaValueText, selectOption });
    oldControl.querySelector("output").replaceWith(newControl.querySelector("output"));
  } else {
    oldControl.replaceWith(newControl);
    newInput.focus();
  }
}

/**
 * Fills `section`, which is in the document, with the slide at `index` of `deck`.
 * `signal` releases its charts and timers. With `isStatic` it is a page of the handout.
 */
export async function renderSlide(section, deck, index, { signal, isStatic }) {
  const slide = JSON.parse(await readPayload(`slide-${index}`));
  const { title, notes, frame, variants, resources } = slide;
  if (signal.aborted) return;
  const chartArea = createDiv("st-key-chart-area");
  const controlArea = createDiv("st-key-controls");
  const explanation = createDiv("st-key-explanation");
  const texts = createDiv("texts", explanation);
  const stage = createDiv("stage", chartArea, controlArea);
  section.replaceChildren(createElement("h1", {}, title), stage, texts);
  if (isStatic && notes) texts.append(createDiv("notes", unwrapNotes(notes)));
  let variantController;

  async function showVariant(variant, changedKey) {
    variantController?.abort();
    const controller = (variantController = new AbortController());
    const context = {
      resources,
      isStatic,
      frame: frame ?? undefined,
      chartTheme: deck.chartTheme,
      signal: AbortSignal.any([signal, controller.signal]),
      createControl: (node) => createControl(node, variants, variant, showVariant),
    };
    section.ariaBusy = true;
    explanation.replaceChildren(...createNodes(variant.explanation, context));
    if (isStatic) {
      const captions = variant.controls.filter((node) => !node.settings);
      controlArea.append(describeControls(variant), ...createNodes(captions, context));
    } else {
      updateControls(controlArea, createNodes(variant.controls, context), changedKey);
    }
    await drawVariant(chartArea, variant, context, deck);
    if (!context.signal.aborted) section.ariaBusy = false;
  }
  await showVariant(variants[0]);
}
