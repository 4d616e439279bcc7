// Helpers that the other modules share. Modules import each other by name, through an import map.

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Returns the decompressed text of the payload element `id`. */
export function readPayload(id) {
  const bytes = Uint8Array.fromBase64(document.getElementById(id).textContent);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

const modulesBySource = new Map();

export function importSource(source) {
  if (!modulesBySource.has(source)) {
    const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    modulesBySource.set(source, import(url));
  }
  return modulesBySource.get(source);
}

/** Fills `host` as Streamlit fills a component's element, and returns its `parentElement`. */
export function attachComponent(host, { html, css, isIsolated = true }) {
  const parentElement = isIsolated ? host.attachShadow({ mode: "open" }) : host;
  parentElement.innerHTML = html;
  parentElement.append(createElement("style", { textContent: css }));
  return parentElement;
}
