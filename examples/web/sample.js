import * as ort from "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

const MODEL_URL = "../../exported/pixelcnn-gated-mnist/sample.onnx";
const WEIGHTS_URL = MODEL_URL.replace("sample.onnx", "weights.safetensors");
const SAMPLE_COUNT = 8;
const IMAGE_SIZE = 28;
const PIXELS_PER_IMAGE = IMAGE_SIZE * IMAGE_SIZE;

const [form, button, canvas, status] = ["form", "button", "canvas", "p"].map((tag) =>
  document.querySelector(tag),
);
for (let digit = 0; digit < 10; digit++) form.label.add(new Option(digit));
const session = await ort.InferenceSession.create(MODEL_URL, {
  externalData: [{ path: "weights.safetensors", data: WEIGHTS_URL }],
});

async function sampleDigits() {
  button.disabled = true;
  const startTime = performance.now();
  const shape = [SAMPLE_COUNT, IMAGE_SIZE, IMAGE_SIZE];
  const pixelCount = SAMPLE_COUNT * PIXELS_PER_IMAGE;
  const labels = Array(SAMPLE_COUNT).fill(BigInt(form.label.value));
  // The autoregressive loop is inside the graph, and the uniform noise is an input.
  const { images } = await session.run({
    noise: new ort.Tensor("float32", Float32Array.from({ length: pixelCount }, Math.random), shape),
    temperature: new ort.Tensor("float32", [form.temperature.valueAsNumber], []),
    label: new ort.Tensor("int64", labels, [SAMPLE_COUNT]),
    known: new ort.Tensor("uint8", new Uint8Array(pixelCount), shape),
    known_rows: new ort.Tensor("int64", [0n], []),
  });
  for (let i = 0; i < SAMPLE_COUNT; i++) {
    const grayLevels = images.data.subarray(i * PIXELS_PER_IMAGE, (i + 1) * PIXELS_PER_IMAGE);
    const rgba = Uint8ClampedArray.from([...grayLevels].flatMap((gray) => [gray, gray, gray, 255]));
    canvas.getContext("2d").putImageData(new ImageData(rgba, IMAGE_SIZE), i * IMAGE_SIZE, 0);
  }
  const elapsedMs = Math.round(performance.now() - startTime);
  status.textContent = `Sampled ${SAMPLE_COUNT} digits in ${elapsedMs} ms.`;
  button.disabled = false;
}

form.onsubmit = (event) => {
  event.preventDefault();
  sampleDigits();
};
await sampleDigits();
