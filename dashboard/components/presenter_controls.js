// The presenter's buttons, keys and speaker notes. Exported slides use `mountPresenter` too.
const KEY_OFFSETS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
const CONTROLS = ".st-key-controls, .st-key-player, .st-key-diagram";
// The notes window outlives a reload of the talk, which gives a local file a new origin. So it
// communicates by messages, and keeps requesting the notes.
const NOTES_PAGE = `<!doctype html><title>Speaker notes</title>
<body style="font: 22px/1.5 system-ui, sans-serif; margin: 1.5em; white-space: pre-line"
><h2></h2><p></p><i></i><script>
  const sendMessage = (message) => opener?.postMessage(message, "*");
  const updateText = (element, text) => element.textContent !== text && (element.textContent = text);
  onmessage = ({ source, data }) =>
    source === opener && data.forEach((text, i) => updateText(document.body.children[i], text));
  onkeydown = ({ key, shiftKey, altKey, ctrlKey, metaKey }) =>
    sendMessage({ key, shiftKey, altKey, ctrlKey, metaKey });
  setInterval(sendMessage, 300, {});
  sendMessage({});
</script>`;

/** Joins the hard-wrapped lines of `notes`, but not paragraphs or list items. */
export const unwrapNotes = (notes) => notes.replace(/(?<=\S)\n(?![\n*-])/g, " ");

/**
 * Connects the buttons in `parentElement` and the keys to a deck of `slides`.
 * `buttonActions` maps button names to handlers, and a button without one is hidden.
 * Returns `render`, which displays the current position, and `unmount`.
 */
export function mountPresenter(parentElement, { slides, getSlideIndex, showSlide, buttonActions }) {
  let notesWindow;

  function renderPositionAndNotes() {
    const index = getSlideIndex();
    const [slide, nextSlide] = [slides[index], slides[index + 1]];
    const position = slide ? `${index + 1} / ${slides.length}` : "";
    parentElement.querySelector("span").textContent = position;
    if (!slide) return;
    const preview = nextSlide ? `Next: ${nextSlide.title}` : "The end";
    notesWindow?.postMessage([`${position}  ${slide.title}`, unwrapNotes(slide.notes), preview], "*");
  }
  function changeSlide(offset) {
    const index = getSlideIndex() + offset;
    window.isTabbing = false;
    if (slides[index]) showSlide(index);
  }
  function getKeyOffset({ key, altKey, ctrlKey, metaKey }) {
    return altKey || ctrlKey || metaKey ? undefined : KEY_OFFSETS[key];
  }
  function advanceTalk(offset, skipSteps) {
    // A diagram that has a step left in this direction takes it, and cancels the event.
    const stepEvent = new CustomEvent("diagram-step", { detail: offset, cancelable: true });
    if (skipSteps || dispatchEvent(stepEvent)) changeSlide(offset);
  }
  function handleKeyDown(event) {
    if (event.key === "Tab") window.isTabbing = true;
    const isTyping = event.target.matches("textarea, input[type=text]:not([role=combobox])");
    // A control that was reached with Tab needs the arrow keys. A clicked one does not.
    const isInControl = window.isTabbing && event.target.closest(CONTROLS);
    const isControlKey = (isTyping || isInControl) && event.key.startsWith("Arrow");
    const offset = getKeyOffset(event);
    if (!offset || isControlKey) return;
    event.preventDefault(); // otherwise a focused slider would move too
    event.stopPropagation();
    advanceTalk(offset, event.shiftKey);
  }
  function handleMessage({ source, data }) {
    if (source?.opener !== window) return;
    notesWindow = source;
    renderPositionAndNotes();
    const offset = getKeyOffset(data);
    if (offset) advanceTalk(offset, data.shiftKey);
  }
  const actions = {
    previous: () => changeSlide(-1),
    next: () => changeSlide(1),
    notes() {
      if (notesWindow && !notesWindow.closed) return notesWindow.focus();
      const url = URL.createObjectURL(new Blob([NOTES_PAGE], { type: "text/html" }));
      open(url, "speaker notes", "width=640,height=520");
    },
    ...buttonActions,
  };

  for (const button of parentElement.querySelectorAll("button")) {
    button.onclick = actions[button.name];
    button.hidden = !button.onclick || (!slides.length && button.name !== "exit");
  }
  window.slideListeners?.abort();
  const listeners = (window.slideListeners = new AbortController());
  if (slides.length) {
    const options = { capture: true, signal: listeners.signal };
    addEventListener("keydown", handleKeyDown, options);
    addEventListener("message", handleMessage, options);
    addEventListener("pointerdown", () => (window.isTabbing = false), options);
    addEventListener("popstate", renderPositionAndNotes, options);
  }
  renderPositionAndNotes();
  return { render: renderPositionAndNotes, unmount: () => listeners.abort() };
}

// Changes slides by history navigation, on which the server loads every control from the URL.
export default function ({ data: { slides, slideParameter, resetParameter }, parentElement }) {
  // Read from the URL, so that rapid key presses all count while the server is still rendering.
  const getSlideIndex = () => Number(new URLSearchParams(location.search).get(slideParameter)) - 1;

  function navigateTo(url) {
    history.pushState(null, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
  }
  const buttonActions = {
    reset: () => navigateTo(`${slides[getSlideIndex()].url}&${resetParameter}=${Date.now()}`),
    exit() {
      const url = new URL(location);
      for (const name of [slideParameter, resetParameter]) url.searchParams.delete(name);
      if (!slides.length) return navigateTo(url);
      location.assign(`./${slides[getSlideIndex()].pagePath.replace(/^home$/, "")}${url.search}`);
    },
  };
  const showSlide = (index) => navigateTo(slides[index].url);
  return mountPresenter(parentElement, { slides, getSlideIndex, showSlide, buttonActions }).unmount;
}
