// Draws a scene of dashboard/diagrams/scene.py, and steps through it with no request to a server.
// It has no dependencies, and creates its own markup and styles, so it also runs in a static page.
//
// data          From diagram.py: the scene, and how the URL stores the state.
// isStandalone  Optional: neither reads nor writes the URL.
// frame         Optional, if standalone: the initial state. "2-shortcut1" is the step with index 2,
//               and option 1 of the control "shortcut".
// isStatic      Optional, for print: the last step, with no toolbar and no events.
//
// A slide deck dispatches the cancelable event "diagram-step" on `window`, with a `detail` of 1 or
// -1. A visible diagram that has a step in that direction takes it, and cancels the event.
const STEP = "step";
const KEY_OFFSETS = { ArrowRight: 1, ArrowLeft: -1 };
const STYLE = `
.diagram { position: relative; display: flex; flex-direction: column; gap: 0.5rem; margin: 0;
  max-height: var(--chart-height, max(26rem, 100vh - 12rem)); outline: none;
  font: 1rem/1.3 var(--st-font, system-ui, sans-serif);
  --accent: var(--st-primary-color, #7a6bd1); --background: var(--st-background-color, Canvas); }
.scene { width: 100%; height: auto; min-height: 0; user-select: none; }
.scene * { pointer-events: none; }
.scene .reached .hoverable { pointer-events: all; }
.scene .clickable { cursor: crosshair; touch-action: none; }
.scene image { image-rendering: pixelated; }
.scene text { dominant-baseline: central; white-space: pre; }
.scene .layer { opacity: 0.11; transition: opacity 0.35s; }
.scene .reached { opacity: 1; }
.scene .pulse { opacity: 0; }
.diagram .current .pulse { animation: diagram-pulse 1.4s linear; }
@keyframes diagram-pulse { from { opacity: 1; stroke-dashoffset: 90; } 85% { opacity: 1; } }
@media (prefers-reduced-motion) { .scene * { animation: none !important; } }
.diagram figcaption { flex: none; min-height: 2.6em; font-size: 1.1rem; align-content: center;
  padding-left: 0.7rem; border-left: 0.2rem solid var(--accent); }
.diagram .toolbar, .diagram .control { display: flex; align-items: center; gap: 0.35rem; }
.diagram .toolbar { flex: none; font-size: 0.9rem; white-space: nowrap; }
.diagram .control { margin-left: 0.8rem; }
.diagram .control:has(input) { flex: 1; }
.diagram input { flex: 1; width: 3rem; accent-color: var(--accent); }
.diagram output { min-width: 3rem; text-align: center; font-variant-numeric: tabular-nums; }
.diagram button { padding: 0.25rem 0.7rem; border: 1px solid #8886; border-radius: 0.4rem;
  background: none; color: inherit; font: inherit; cursor: pointer; }
.diagram button[name=play] { min-width: 4rem; }
.diagram button[aria-disabled=true] { opacity: 0.35; cursor: default; }
.diagram button:hover, .diagram [aria-pressed=true] { border-color: var(--accent); }
.diagram [aria-pressed=true] { background: color-mix(in srgb, var(--accent) 22%, transparent); }
.diagram [role=tooltip] { position: absolute; z-index: 1; width: max-content; max-width: 22rem;
  padding: 0.3rem 0.6rem; border: 1px solid #8888; border-radius: 0.4rem; white-space: pre-line;
  background: var(--background); box-shadow: 0 2px 8px #0004; pointer-events: none;
  font-variant-numeric: tabular-nums; }
.diagram[inert] .toolbar { display: none; }`;

function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createSvgElement(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const clamp = (value, minimum, maximum) => Math.max(minimum, Math.min(maximum, value));
const formatNumber = (value) => String(Number(value.toPrecision(3))).replace("-", "−");

// Returns the function from a value to [red, green, blue].
function createColorScale(ramp, [low, high]) {
  const stops = ramp.map((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)));
  return (value) => {
    const position = clamp((value - low) / (high - low), 0, 1) * (stops.length - 1);
    const index = Math.min(Math.floor(position), stops.length - 2);
    const [start, end] = [stops[index], stops[index + 1]];
    return start.map((channel, i) => Math.round(channel + (position - index) * (end[i] - channel)));
  };
}

const decodedTensors = new WeakMap();

// Replaces a Select by its current option, and a Tensor by {array, shape}.
function resolve(value, getVariable) {
  if (value?.variable) return resolve(value.options[getVariable(value.variable)], getVariable);
  if (!value?.data) return value;
  if (!decodedTensors.has(value)) {
    decodedTensors.set(value, new Float16Array(Uint8Array.fromBase64(value.data).buffer));
  }
  const array = decodedTensors.get(value);
  if (!value.index) return { array, shape: value.shape };
  const stride = array.length / value.shape[0];
  const index = value.index.variable ? resolve(value.index, getVariable) : getVariable(value.index);
  const start = stride * index;
  return { array: array.subarray(start, start + stride), shape: value.shape.slice(1) };
}

// Returns [rows, columns] or [rows, columns, channels]. A vector runs along the longer side.
function getGridShape({ width, height, values: { shape } }) {
  if (shape.length > 1) return shape;
  return width >= height ? [1, shape[0]] : [shape[0], 1];
}

// Each takes a resolved shape, and returns its element.
const SHAPE_RENDERERS = {
  box: ({ x, y, width, height, color, fillOpacity, strokeWidth, radius, isDashed }) =>
    createSvgElement("rect", {
      ...{ x, y, width, height, rx: radius, fill: color, stroke: color },
      "fill-opacity": fillOpacity,
      "stroke-width": strokeWidth,
      "stroke-dasharray": isDashed ? "6 4" : "none",
    }),

  text({ x, y, text, size, color, anchor, isBold }) {
    const lines = text
      .split("\n")
      .map((line, index) => createSvgElement("tspan", { x, y: y + 1.2 * size * index }, line));
    const fill = `color-mix(in oklab, ${color} 78%, currentColor)`; // contrast in either theme
    const font = { "font-size": size, "font-weight": isBold ? 600 : 400, "text-anchor": anchor };
    return createSvgElement("text", { fill, ...font }, ...lines);
  },

  line({ points, color, strokeWidth, hasArrowhead, isCurved, isDashed }) {
    const [[fromX, fromY], [tipX, tipY]] = points.slice(-2);
    const angle = Math.atan2(tipY - fromY, tipX - fromX);
    const headLength = hasArrowhead ? 6 + 1.6 * strokeWidth : 0;
    const getPointBehindTip = (distance, turn = 0) => [
      tipX - distance * Math.cos(angle + turn),
      tipY - distance * Math.sin(angle + turn),
    ];
    const [start, ...rest] = points.with(-1, getPointBehindTip(0.8 * headLength));
    const d = `M${start}${isCurved ? "C" : "L"}${rest.join(" ")}`;
    const createPath = (width, dashes, attributes) =>
      createSvgElement("path", {
        d,
        "stroke-width": width,
        "stroke-dasharray": dashes,
        ...attributes,
      });
    const style = { stroke: color, fill: "none", "stroke-linejoin": "round" };
    const group = createSvgElement("g", style, createPath(strokeWidth, isDashed ? "6 5" : "none"));
    if (hasArrowhead) {
      const corners = [
        [tipX, tipY],
        ...[0.48, -0.48].map((turn) => getPointBehindTip(headLength, turn)),
      ];
      group.append(createSvgElement("polygon", { points: corners, fill: color, stroke: "none" }));
    }
    if (hasArrowhead && !isDashed) {
      group.append(
        createPath(strokeWidth + 5, "0 18", { class: "pulse", "stroke-linecap": "round" }),
      );
    }
    return group;
  },

  heatmap({ x, y, width, height, values, domain, ramp }) {
    const { array } = values;
    const [rowCount, columnCount, channelCount] = getGridShape({ width, height, values });
    const getColor = createColorScale(ramp, domain);
    const pixels = new ImageData(columnCount, rowCount);
    for (let i = 0; i < rowCount * columnCount; i++) {
      if (Number.isNaN(array[i])) continue;
      pixels.data.set(channelCount ? array.subarray(3 * i, 3 * i + 3) : getColor(array[i]), 4 * i);
      pixels.data[4 * i + 3] = 255;
    }
    const canvas = createElement("canvas", { width: columnCount, height: rowCount });
    canvas.getContext("2d", { willReadFrequently: true }).putImageData(pixels, 0, 0);
    const box = { x, y, width, height };
    return createSvgElement(
      "g",
      {},
      createSvgElement("image", { ...box, href: canvas.toDataURL(), preserveAspectRatio: "none" }),
      createSvgElement("rect", { ...box, fill: "none", stroke: "#8887" }),
    );
  },

  bars({ x, y, width, height, values: { array }, domain: [low, high], color }) {
    const outline = Array.from(array, (value, index) => {
      const fraction = clamp(Math.log(value / low) / Math.log(high / low), 0, 1);
      return `V${y + height * (1 - fraction)}H${x + (width * (index + 1)) / array.length}`;
    });
    const d = `M${x},${y + height}${outline.join("")}V${y + height}Z`;
    return createSvgElement(
      "g",
      {},
      createSvgElement("path", { d, fill: color, stroke: color, "stroke-width": 0.6 }),
      createSvgElement("rect", { x, y, width, height, fill: "none" }),
    );
  },

  mesh({ vertices, values, names, domain, ramp }) {
    const [rowCount, columnCount] = vertices.shape;
    const getColor = createColorScale(ramp, domain);
    const getValues = (index) =>
      values.array.subarray(index * names.length, (index + 1) * names.length);
    const group = createSvgElement("g", { stroke: "#8885", "stroke-width": 0.4 });
    for (let index = 0; index < (rowCount - 1) * columnCount; index++) {
      if ((index + 1) % columnCount === 0) continue;
      const corners = [index, index + 1, index + columnCount + 1, index + columnCount];
      const points = corners.map((corner) => vertices.array.subarray(2 * corner, 2 * corner + 2));
      const mean = corners.reduce((sum, corner) => sum + getValues(corner).at(-1), 0) / 4;
      const face = createSvgElement("polygon", { points, fill: `rgb(${getColor(mean)})` });
      face.describe = () =>
        names.map((name, i) => `${name} = ${formatNumber(getValues(index)[i])}`);
      group.append(face);
    }
    return group;
  },
};

// Returns the cell of a heatmap or of bars at the fractions (u, v) of its width and height.
function locateCell(shape, u, v) {
  const {
    x,
    y,
    width,
    height,
    values: { array },
  } = shape;
  const [rowCount, columnCount, channelCount = 1] = getGridShape(shape);
  const row = clamp(Math.floor(v * rowCount), 0, rowCount - 1);
  const column = clamp(Math.floor(u * columnCount), 0, columnCount - 1);
  const index = row * columnCount + column;
  const [cellWidth, cellHeight] = [width / columnCount, height / rowCount];
  const values = Array.from(array.subarray(index * channelCount, (index + 1) * channelCount));
  return {
    ...{ row, column, index },
    text: Number.isNaN(values[0]) ? "" : values.map(formatNumber).join(", "),
    box: {
      x: x + column * cellWidth,
      y: y + row * cellHeight,
      width: cellWidth,
      height: cellHeight,
    },
  };
}

function parseFrame(text) {
  const matches = [...(text ?? "").matchAll(/([a-z]*)(\d+)/g)];
  return new Map(matches.map(([, name, index]) => [name || STEP, Number(index)]));
}

class Diagram {
  #scene;
  #onCommit;
  #drawings = new Map(); // by shape: its element, and the variables that it was drawn for
  #layerElements;
  #toolbarUpdates = [];
  #playTimer = null;
  #highlights = createSvgElement("g", { fill: "none", stroke: "#00c896", "stroke-width": 2 });
  #caption = createElement("figcaption", { ariaLive: "polite" });
  #tooltip = createElement("div", { role: "tooltip", hidden: true });

  // `state` maps each variable that the user has set to its index.
  constructor(scene, state, onCommit) {
    this.#scene = scene;
    this.#onCommit = onCommit;
    this.state = state;
    this.#layerElements = scene.layers.map(() => createSvgElement("g", { class: "layer" }));
    const { width, height } = scene;
    // The PNG and SVG buttons save a copy of "svg.marks", which must contain its own style.
    this.svg = createSvgElement(
      "svg",
      { width, height, viewBox: `0 0 ${width} ${height}`, class: "scene marks", role: "img" },
      createSvgElement("style", {}, STYLE),
      ...this.#layerElements,
      this.#highlights,
    );
    this.figure = createElement("figure", { className: "diagram", tabIndex: -1 });
    this.figure.append(this.svg, this.#caption, this.#createToolbar(), this.#tooltip);
    this.svg.onpointermove = this.svg.onpointerdown = (event) => this.#handlePointer(event);
    this.svg.onpointerup = onCommit;
    this.svg.onpointerleave = ({ buttons }) => {
      this.#hideTooltip();
      if (buttons) onCommit(); // a drag that ends outside has no pointerup here
    };
    this.figure.onkeydown = (event) => this.#handleKeyDown(event);
    this.#render();
  }

  #getControl = (name) => this.#scene.controls.find(({ variable }) => variable === name);

  #getOptions = (name) =>
    name === STEP ? resolve(this.#scene.captions, this.#getIndex) : this.#getControl(name)?.options;

  #getLastIndex = (name) => this.#getOptions(name).length - 1;

  #getInitialIndex = (name) =>
    name === STEP ? this.#getLastIndex(name) : this.#getControl(name).initialIndex;

  #getIndex = (name) =>
    Math.min(this.state.get(name) ?? this.#getInitialIndex(name), this.#getLastIndex(name));

  #setIndex(name, index) {
    if (index === this.#getInitialIndex(name)) this.state.delete(name);
    else this.state.set(name, index);
    this.#hideTooltip();
    this.#render();
  }

  formatFrame() {
    const names = [...this.state.keys()].filter(this.#getOptions);
    return names.map((name) => `${name === STEP ? "" : name}${this.state.get(name)}`).join("-");
  }

  // Returns whether there was a step to take.
  changeStep(offset) {
    const index = this.#getIndex(STEP) + offset;
    if (index < 0 || index > this.#getLastIndex(STEP)) return false;
    this.pause();
    this.#setIndex(STEP, index);
    this.#onCommit();
    return true;
  }

  pause() {
    clearInterval(this.#playTimer);
    this.#playTimer = null;
  }

  #togglePlayback() {
    const { playVariable: name, playIntervalMs } = this.#scene;
    const isAtEnd = () => this.#getIndex(name) === this.#getLastIndex(name);
    if (this.#playTimer) {
      this.pause();
      this.#render();
      return this.#onCommit();
    }
    const advance = () => {
      this.#setIndex(name, isAtEnd() ? 0 : this.#getIndex(name) + 1);
      if (isAtEnd()) this.#togglePlayback();
    };
    this.#playTimer = setInterval(advance, playIntervalMs);
    advance();
  }

  #createToolbar() {
    const createButton = (label, onclick, update, properties) => {
      const button = createElement("button", { type: "button", onclick, ...properties }, label);
      this.#toolbarUpdates.push(() => update(button));
      return button;
    };
    const createOutput = (getText) => {
      const output = createElement("output", { ariaLive: "off" });
      this.#toolbarUpdates.push(() => (output.value = getText()));
      return output;
    };
    const createStepButton = (label, ariaLabel, offset) =>
      createButton(
        label,
        () => this.changeStep(offset),
        (button) => (button.ariaDisabled = !this.#getOptions(STEP)[this.#getIndex(STEP) + offset]),
        { ariaLabel },
      );
    const createInputs = ({ kind, variable, label, options }) => {
      if (kind === "buttons") {
        return options.map((option, index) =>
          createButton(
            option,
            () => (this.#setIndex(variable, index), this.#onCommit()),
            (button) => (button.ariaPressed = index === this.#getIndex(variable)),
          ),
        );
      }
      const max = options.length - 1;
      const slider = createElement("input", { type: "range", max, ariaLabel: label });
      slider.oninput = () => (this.pause(), this.#setIndex(variable, slider.valueAsNumber));
      slider.onchange = this.#onCommit;
      const getText = () => options[this.#getIndex(variable)];
      this.#toolbarUpdates.push(() =>
        Object.assign(slider, { value: this.#getIndex(variable), ariaValueText: getText() }),
      );
      const output = createOutput(getText);
      output.style.minWidth = `${Math.max(...options.map(({ length }) => length))}ch`;
      return [slider, output];
    };
    return createElement(
      "div",
      { className: "toolbar" },
      createStepButton("←", "Previous step", -1),
      createOutput(() => `${this.#getIndex(STEP) + 1} / ${this.#getLastIndex(STEP) + 1}`),
      createStepButton("→", "Next step", 1),
      createButton(
        "",
        () => this.#togglePlayback(),
        (button) => (button.textContent = this.#playTimer ? "Pause" : "Play"),
        { name: "play" },
      ),
      ...this.#scene.controls.map((control) => {
        const properties = { className: "control", role: "group" };
        return createElement("div", properties, control.label, ...createInputs(control));
      }),
    );
  }

  #render() {
    const step = this.#getIndex(STEP);
    for (const [index, layer] of this.#scene.layers.entries()) {
      const group = this.#layerElements[index];
      const elements = resolve(layer.shapes, this.#getIndex).map((shape) => this.#draw(shape));
      if (elements.length !== group.children.length) group.replaceChildren(...elements);
      for (const [i, element] of elements.entries()) {
        if (group.children[i] !== element) group.children[i].replaceWith(element);
      }
      const layerStep = resolve(layer.step, this.#getIndex);
      group.classList.toggle("reached", layerStep <= step);
      group.classList.toggle("current", layerStep === step && this.figure.isConnected);
    }
    const caption = resolve(this.#getOptions(STEP)[step], this.#getIndex);
    if (caption !== this.svg.ariaLabel) this.svg.ariaLabel = this.#caption.textContent = caption;
    for (const update of this.#toolbarUpdates) update();
  }

  // Returns the element of `shape`, which is drawn again only if a variable that it reads changed.
  #draw(shape) {
    const drawing = this.#drawings.get(shape);
    if (drawing?.indices.every(([name, index]) => this.#getIndex(name) === index)) {
      return drawing.element;
    }
    const indices = [];
    const recordIndex = (name) => (indices.push([name, this.#getIndex(name)]), indices.at(-1)[1]);
    const resolved = Object.fromEntries(
      Object.entries(shape).map(([key, value]) => [key, resolve(value, recordIndex)]),
    );
    const element = Object.assign(SHAPE_RENDERERS[shape.kind](resolved), { shape: resolved });
    element.setAttribute("opacity", resolved.opacity);
    if (resolved.tooltip || resolved.name || resolved.names) {
      for (const node of [element, ...element.children]) node.classList.add("hoverable");
    }
    if (resolved.clickVariable) element.classList.add("clickable");
    this.#drawings.set(shape, { element, indices });
    return element;
  }

  #handleKeyDown(event) {
    const hasModifier = event.altKey || event.ctrlKey || event.metaKey;
    const offset = KEY_OFFSETS[event.key];
    if (!offset || hasModifier || event.defaultPrevented || event.target.matches("input")) return;
    if (!this.changeStep(offset)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  #handlePointer(event) {
    const shape = event.target.closest(".layer > *")?.shape;
    this.#hideTooltip();
    if (!shape) return;
    if (!shape.name) return this.#showTooltip(event, event.target.describe?.() ?? [shape.tooltip]);
    const toCanvas = this.svg.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCanvas);
    const fractions = [(x - shape.x) / shape.width, (y - shape.y) / shape.height];
    const { row, column, index } = locateCell(shape, ...fractions);
    if (shape.clickVariable && event.buttons === 1) {
      this.pause();
      this.#setIndex(shape.clickVariable, index);
    }
    const reachedShapes = [...this.svg.querySelectorAll(".reached > *")].map((node) => node.shape);
    const members = shape.group
      ? reachedShapes.filter(({ group }) => group === shape.group)
      : [shape];
    const isVector = shape.values.shape.length === 1;
    const lines = isVector ? [] : [`${shape.axes[0]} ${row}, ${shape.axes[1]} ${column}`];
    for (const member of members) {
      const { text, box } = locateCell(member, ...fractions);
      if (!text) continue;
      lines.push(isVector ? `${member.name} ${index}: ${text}` : `${member.name} = ${text}`);
      this.#highlights.append(createSvgElement("rect", box));
    }
    this.#showTooltip(event, lines);
  }

  #showTooltip({ clientX, clientY }, lines) {
    const tooltip = Object.assign(this.#tooltip, { textContent: lines.join("\n"), hidden: false });
    const { left, top, width, height } = this.figure.getBoundingClientRect();
    const getOffset = (pointer, size, limit) =>
      `${Math.max(0, pointer + 18 + size > limit ? pointer - 18 - size : pointer + 18)}px`;
    tooltip.style.left = getOffset(clientX - left, tooltip.offsetWidth, width);
    tooltip.style.top = getOffset(clientY - top, tooltip.offsetHeight, height);
  }

  #hideTooltip() {
    this.#tooltip.hidden = true;
    this.#highlights.replaceChildren();
  }
}

const mounts = new WeakMap(); // by parent element

export default function ({ data, parentElement, isStandalone, isStatic, frame }) {
  const urlState = isStandalone || isStatic ? null : data.urlState;
  function getViewUrl() {
    const url = new URL(location);
    for (const name of [urlState.parameter, urlState.ignoredParameter])
      url.searchParams.delete(name);
    return url.href;
  }
  const viewUrl = urlState && getViewUrl();
  const isStale = () => urlState && getViewUrl() !== viewUrl; // the next view is loading
  function writeFrameToUrl() {
    if (!urlState || isStale()) return;
    const url = new URL(location);
    const text = diagram.formatFrame();
    if (text) url.searchParams.set(urlState.parameter, text);
    else url.searchParams.delete(urlState.parameter);
    if (url.href !== location.href) history.replaceState(history.state, "", url);
  }
  function handleStepEvent(event) {
    if (!diagram.figure.checkVisibility() || isStale()) return;
    if (diagram.changeStep(event.detail)) event.preventDefault();
  }
  function unmount() {
    removeEventListener("diagram-step", handleStepEvent);
    diagram.pause();
    diagram.figure.remove();
  }

  // A new input to the same view keeps the step and the controls.
  const previous = mounts.get(parentElement);
  const keepsState = urlState && previous?.owner === urlState.owner;
  const text = urlState ? new URLSearchParams(location.search).get(urlState.parameter) : frame;
  const state = keepsState ? previous.state : parseFrame(text);
  if (isStatic) state.delete(STEP);
  const diagram = new Diagram(data.scene, state, writeFrameToUrl);
  diagram.figure.inert = Boolean(isStatic);
  previous?.unmount();
  parentElement.append(diagram.figure);
  diagram.svg.style.fontFamily = getComputedStyle(diagram.figure).fontFamily; // for a saved copy
  mounts.set(parentElement, { owner: urlState?.owner, state, unmount });
  if (keepsState) writeFrameToUrl();
  if (!isStatic) addEventListener("diagram-step", handleStepEvent);
  return unmount;
}
