// Displays the nodes that dashboard/slides/elements.py records.
import { attachComponent, createElement, importSource } from "dom.js";

function toRows(columns) {
  const entries = Object.entries(columns);
  return Array.from(entries[0]?.[1] ?? [], (_, index) =>
    Object.fromEntries(entries.map(([name, values]) => [name, values[index]])),
  );
}

async function embedChart(element, node, { resources, chartTheme, signal, charts }) {
  const spec = JSON.parse(resources[node.spec]);
  const loadTables = (indices) =>
    Object.entries(indices).map(([name, index]) => [name, toRows(resources[index])]);
  spec.datasets = Object.fromEntries(loadTables(node.tables));
  const { view, finalize } = await vegaEmbed(element, spec, {
    config: chartTheme,
    actions: false,
    defaultStyle: false,
    tooltip: { disableDefaultStyle: true },
  });
  if (signal.aborted) return finalize();
  signal.addEventListener("abort", finalize);
  let pendingRun = Promise.resolve();
  // A lab's replay has the tables of each frame. Any other has a `frame` parameter.
  function showFrame(frame, { tables }) {
    if (!tables) return view.signal("frame", frame).runAsync();
    for (const [name, rows] of loadTables({ ...node.tables, ...tables[frame] })) view.data(name, rows);
    return view.resize().runAsync();
  }
  charts.push((...args) => (pendingRun = pendingRun.then(() => showFrame(...args))));
}

async function mountComponent(host, node, { resources, isStatic, frame, signal }) {
  const definition = resources[node.definition];
  const { default: mount } = await importSource(definition.js);
  if (signal.aborted) return;
  const parentElement = attachComponent(host, definition);
  const data = JSON.parse(resources[node.data]);
  const unmount = mount({ data, parentElement, frame, isStatic, isStandalone: true });
  if (unmount) signal.addEventListener("abort", unmount);
}

const getKeyClass = (key) => (key ? `st-key-${key.replace(/[^\w-]/g, "-")}` : "");

const FACTORIES = {
  html: ({ kind, html }) => createElement("div", { className: kind, innerHTML: html }),
  text: ({ text }) => createElement("div", { className: "text" }, text),
  block({ key, isHorizontal, weight, children }, context) {
    const className = `${isHorizontal ? "horizontal" : "vertical"} ${getKeyClass(key)}`;
    const element = createElement("div", { className }, ...createNodes(children, context));
    if (weight) element.style.flex = `${weight} 1 0`;
    return element;
  },
  chart(node, context) {
    const element = createElement("div", { className: "chart" });
    context.mountCallbacks.push(() => embedChart(element, node, context));
    return element;
  },
  component(node, context) {
    const element = createElement("div", { className: `component ${getKeyClass(node.key)}` });
    context.mountCallbacks.push(() => mountComponent(element, node, context));
    return element;
  },
  control: (node, context) => context.createControl(node),
};

/**
 * Returns the elements of `nodes`. Once they are in the document, the caller must await each of
 * `context.mountCallbacks`. After that, `context.charts` has each chart's `showFrame`.
 */
export function createNodes(nodes, context) {
  return nodes.map((node) => FACTORIES[node.type](node, context));
}
