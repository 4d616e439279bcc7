// The replay player. Exported slides use `mountPlayer` too.
const FRAME_INPUT = '.st-key-chart-area .vega-bindings input[name="frame"]';
const REPLAY_DURATION_MS = 6000;
const MIN_FRAME_MS = 30;
const MAX_FRAME_MS = 250;

/**
 * Connects the button and the slider in `parentElement` to a replay that is paused at `frame`.
 * `onFrame` receives every position, and `onStop` those at which a user stops.
 */
export function mountPlayer(parentElement, { captions, frame, onFrame, onStop = () => {} }) {
  const [button, slider, output] = ["button", "input", "output"].map((tag) =>
    parentElement.querySelector(tag),
  );
  const lastFrame = captions.length - 1;

  function showFrame(frame) {
    slider.value = frame;
    output.textContent = captions[frame];
    onFrame(frame);
  }
  function pause() {
    clearInterval(button.timer);
    button.timer = null;
    button.textContent = "Play";
  }
  function stopAtCurrentFrame() {
    pause();
    onStop(slider.valueAsNumber);
  }
  function advanceFrame() {
    if (slider.valueAsNumber < lastFrame) showFrame(slider.valueAsNumber + 1);
    else stopAtCurrentFrame();
  }
  function play() {
    if (slider.valueAsNumber === lastFrame) showFrame(0);
    button.textContent = "Pause";
    const interval = Math.max(MIN_FRAME_MS, Math.min(MAX_FRAME_MS, REPLAY_DURATION_MS / lastFrame));
    button.timer = setInterval(advanceFrame, interval);
  }

  button.onclick = () => (button.timer ? stopAtCurrentFrame() : play());
  slider.oninput = () => {
    pause();
    showFrame(slider.valueAsNumber);
  };
  slider.onchange = stopAtCurrentFrame;
  slider.max = lastFrame;
  pause();
  showFrame(frame);
  return { play, pause, getFrame: () => slider.valueAsNumber };
}

// Sets the chart's hidden `frame` input, so a replay needs no round trip to the server. The position
// at which it stops is stored in the URL.
export default function ({ data, parentElement }) {
  const { captions, initialFrame, frameParameter, backendParameter } = data;
  function getViewUrl() {
    const url = new URL(location);
    for (const name of [frameParameter, backendParameter]) url.searchParams.delete(name);
    return url.href;
  }
  const viewUrl = getViewUrl();
  let frameInput;

  function setChartFrame(frame) {
    frameInput = document.querySelector(FRAME_INPUT);
    if (frameInput) {
      frameInput.value = frame;
      frameInput.dispatchEvent(new Event("input"));
    }
  }
  function readFrameFromUrl() {
    const text = new URLSearchParams(location.search).get(frameParameter);
    return /^\d+$/.test(text) && Number(text) < captions.length ? Number(text) : initialFrame;
  }
  function writeFrameToUrl(frame) {
    if (getViewUrl() !== viewUrl) return; // the next view is loading
    const url = new URL(location);
    if (frame === initialFrame) url.searchParams.delete(frameParameter);
    else url.searchParams.set(frameParameter, frame);
    history.replaceState(history.state, "", url);
  }
  const player = mountPlayer(parentElement, {
    captions,
    frame: readFrameFromUrl(),
    onFrame: setChartFrame,
    onStop: writeFrameToUrl,
  });

  // Each compilation of the chart creates a new input. An existing one is sent again after every
  // render, because Vega ignores a value that equals its signal while another value is queued.
  const observer = new MutationObserver(() => {
    if (document.querySelector(FRAME_INPUT) !== frameInput) setChartFrame(player.getFrame());
    else frameInput?.dispatchEvent(new Event("input")); // a GIF export may have set its value
    observer.takeRecords(); // Vega has rewritten the input's label
  });
  const changes = { subtree: true, childList: true, attributeFilter: ["d", "href", "transform"] };
  window.playerObserver?.disconnect(); // two observers would trigger each other forever
  window.playerObserver = observer;
  observer.observe(document.body, changes);
  return () => {
    player.pause();
    observer.disconnect();
  };
}
