// Records strokes as points in the unit square, and sends them to Python when a stroke ends.
export default function ({ data, parentElement, setStateValue }) {
  const canvas = parentElement.querySelector("canvas");
  const context = canvas.getContext("2d");
  canvas.strokes ??= data.strokes;

  function drawStrokes() {
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.fillStyle = context.strokeStyle = "white";
    context.lineCap = context.lineJoin = "round";
    context.lineWidth = data.penWidth * canvas.width;
    for (const stroke of canvas.strokes) {
      const points = stroke.map(([x, y]) => [x * canvas.width, y * canvas.height]);
      // A path of zero length is not painted, so a single click needs its own dot.
      context.beginPath();
      context.arc(...points[0], context.lineWidth / 2, 0, 2 * Math.PI);
      context.fill();
      context.beginPath();
      for (const point of points) context.lineTo(...point);
      context.stroke();
    }
  }
  function appendPoint(event) {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    const box = canvas.getBoundingClientRect();
    const point = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    canvas.strokes.at(-1).push(point.map((value) => Math.min(1, Math.max(0, value))));
    drawStrokes();
  }
  const sendStrokes = () => setStateValue("strokes", structuredClone(canvas.strokes));

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    canvas.strokes.push([]);
    appendPoint(event);
  };
  canvas.onpointermove = appendPoint;
  canvas.onlostpointercapture = sendStrokes;
  parentElement.querySelector("button").onclick = () => {
    canvas.strokes = [];
    drawStrokes();
    sendStrokes();
  };
  drawStrokes();
}
