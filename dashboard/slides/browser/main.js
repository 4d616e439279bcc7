// The entry point of an exported file: shows a talk, one view, or the pages of a handout.
import { attachComponent, createElement, importSource, readPayload } from "dom.js";
import { mountPresenter } from "presenter_controls.js";
import { renderSlide } from "slide.js";

const root = document.documentElement;
const [main, footer] = ["main", "footer"].map((tag) => document.querySelector(tag));
const deck = JSON.parse(await readPayload("deck"));
// Vega measures labels when it draws them, so the font must be loaded first.
await Promise.all([readPayload("vega").then(importSource), document.fonts.load('1em "Source Sans"')]);
let controller;
let slideIndex = 0;

function clearPage(mode) {
  controller?.abort();
  controller = new AbortController();
  root.dataset.mode = mode;
  main.replaceChildren();
  return controller.signal;
}

function showCurrentSlide() {
  const signal = clearPage(deck.mode);
  const section = main.appendChild(createElement("section", { ariaBusy: true }));
  return renderSlide(section, deck, slideIndex, { signal });
}

async function showHandout() {
  const signal = clearPage("handout");
  for (const index of deck.slides.keys()) {
    const section = main.appendChild(createElement("section"));
    await renderSlide(section, deck, index, { signal, isStatic: true });
    const credit = `${index + 1} / ${deck.slides.length} · ${deck.credit}`;
    section.append(createElement("small", {}, credit));
  }
  document.title = deck.title;
}

async function printHandout() {
  await showHandout();
  addEventListener("afterprint", showCurrentSlide, { once: true });
  print();
}

function startTalk() {
  const host = footer.appendChild(createElement("div"));
  const parentElement = attachComponent(host, deck.components.presenter_controls);
  const buttons = Object.entries({ explain: "Explain", theme: "Theme", print: "Print" }).map(
    ([name, label]) => createElement("button", { type: "button", name }, label),
  );
  parentElement.firstElementChild.append(...buttons);
  function showSlide(index) {
    slideIndex = index;
    showCurrentSlide();
    presenter.render();
  }
  function loadHash() {
    const index = Number(location.hash.slice(1)) - 1;
    showSlide(deck.slides[index] ? index : 0);
  }
  const presenter = mountPresenter(parentElement, {
    slides: deck.slides,
    getSlideIndex: () => slideIndex,
    showSlide(index) {
      showSlide(index);
      // A srcdoc frame has no URL of its own to change.
      if (location.protocol !== "about:") history.pushState(null, "", `#${index + 1}`);
    },
    buttonActions: {
      reset: showCurrentSlide,
      explain: () => root.classList.toggle("explained"),
      theme: () => (root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark"),
      print: printHandout,
    },
  });
  addEventListener("hashchange", loadHash);
  loadHash();
}

const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
root.dataset.theme = new URLSearchParams(location.search).get("theme") ?? systemTheme;
footer.append(createElement("small", {}, deck.credit));
await { talk: startTalk, view: showCurrentSlide, handout: showHandout }[deck.mode]();
