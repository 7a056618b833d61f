// The drawing pad: strokes in, the network's input and layers out.
"use strict";
let shown = null; // { pixels, hidden, probabilities } for what is on the pad
{
  const SUPERSAMPLING = 6;
  const MOST_BARS = 10;
  const [height, width] = network.shape;
  const byId = (id) => document.getElementById(id);
  const pad = byId("pad");
  let strokes = [];
  let activePointer = null;
  let examplesShown = 0;

  function trace(context, lineWidth, place) {
    Object.assign(context, { lineWidth, lineCap: "round", lineJoin: "round", strokeStyle: "#1b2028" });
    for (const stroke of strokes) {
      const points = stroke.map(place);
      context.beginPath();
      context.moveTo(points[0][0] - 0.01, points[0][1]); // so that a tap leaves a dot
      for (const point of points) context.lineTo(...point);
      context.stroke();
    }
  }

  // Redraw the strokes with the training images' size and pen, centred on their centre of mass.
  function inputPixels() {
    const points = strokes.flat();
    const [left, top] = [0, 1].map((axis) => points.reduce((a, p) => Math.min(a, p[axis]), Infinity));
    const [right, bottom] = [0, 1].map((axis) => points.reduce((a, p) => Math.max(a, p[axis]), -Infinity));
    const fit = (side, extent) => Math.max(1, Math.min(network.box, side) - network.stroke) / Math.max(extent, 1);
    const scale = Math.min(fit(width, right - left), fit(height, bottom - top));

    const large = Object.assign(document.createElement("canvas"), {
      width: width * SUPERSAMPLING,
      height: height * SUPERSAMPLING,
    });
    const context = large.getContext("2d", { willReadFrequently: true });
    context.scale(SUPERSAMPLING, SUPERSAMPLING);
    const render = (dx, dy) => {
      context.clearRect(0, 0, width, height);
      trace(context, network.stroke, ([x, y]) => [
        (x - (left + right) / 2) * scale + width / 2 + dx,
        (y - (top + bottom) / 2) * scale + height / 2 + dy,
      ]);
      const { data } = context.getImageData(0, 0, large.width, large.height);
      const ink = new Float64Array(width * height);
      for (let i = 0; i < data.length / 4; i++) {
        const row = Math.floor(i / large.width / SUPERSAMPLING);
        ink[row * width + Math.floor((i % large.width) / SUPERSAMPLING)] += data[4 * i + 3];
      }
      return ink.map((sum) => sum / SUPERSAMPLING ** 2);
    };

    const ink = render(0, 0);
    const weighted = (of) => ink.reduce((sum, value, i) => sum + value * of(i), 0);
    const shift = (side, extent, position) => {
      const room = Math.max(0, (side - extent * scale - network.stroke) / 2);
      return Math.max(-room, Math.min(room, side / 2 - weighted(position) / (weighted(() => 1) || 1)));
    };
    const centred = render(
      shift(width, right - left, (i) => i % width),
      shift(height, bottom - top, (i) => Math.floor(i / width)),
    );
    return Uint8ClampedArray.from(centred, (value) => (network.background === "light" ? 255 - value : value));
  }

  function paint(canvas, values, colour) {
    const context = canvas.getContext("2d");
    const image = context.createImageData(canvas.width, canvas.height);
    values.forEach((value, i) => image.data.set([...colour(value), 255], 4 * i));
    context.putImageData(image, 0, 0);
  }

  function bar(label, probability) {
    const item = document.createElement("li");
    const [name, length, figure] = [0, 1, 2].map(() => item.appendChild(document.createElement("span")));
    name.textContent = label;
    length.className = "bar";
    length.style.setProperty("--share", `${100 * (probability ?? 0)}%`);
    figure.textContent = probability === undefined ? "–" : `${(100 * probability).toFixed(1)}%`;
    return item;
  }

  function show(pixels) {
    shown = pixels && { pixels, ...forward(pixels) };
    const { hidden = [], probabilities = [] } = shown ?? {};
    const brightest = hidden.reduce((a, b) => Math.max(a, b), 1);
    paint(byId("input"), pixels ?? [], (value) => [value, value, value]);
    paint(byId("hidden"), hidden, (value) => [150, 215, 255].map((top) => (top * value) / brightest));

    const ranked = [...network.classes.keys()].sort((a, b) => (shown ? probabilities[b] - probabilities[a] : 0));
    byId("answer").textContent = shown ? network.classes[ranked[0]] : "?";
    byId("certainty").textContent = shown ? `${(100 * probabilities[ranked[0]]).toFixed(1)}% sure` : "";
    const listed = ranked.slice(0, MOST_BARS).sort((a, b) => a - b);
    byId("bars").replaceChildren(...listed.map((k) => bar(network.classes[k], probabilities[k])));
  }

  function redraw() {
    const context = pad.getContext("2d");
    context.clearRect(0, 0, pad.width, pad.height);
    trace(context, pad.width / 20, (point) => point);
    byId("pad-hint").hidden = strokes.length > 0;
    show(strokes.length ? inputPixels() : null);
  }

  function extend(event) {
    const frame = pad.getBoundingClientRect();
    const scale = pad.width / frame.width;
    const inside = (at) => Math.max(0, Math.min(pad.width, at * scale));
    strokes.at(-1).push([inside(event.clientX - frame.left), inside(event.clientY - frame.top)]);
    redraw();
  }

  function replaceStrokes(remaining) {
    strokes = remaining;
    activePointer = null;
    redraw();
  }

  pad.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || activePointer !== null) return; // a resting palm draws nothing
    activePointer = event.pointerId;
    pad.setPointerCapture(activePointer);
    strokes.push([]);
    extend(event);
  });
  pad.addEventListener("pointermove", (event) => {
    if (event.pointerId === activePointer) extend(event);
  });
  pad.addEventListener("lostpointercapture", () => (activePointer = null));
  byId("clear").addEventListener("click", () => replaceStrokes([]));
  byId("undo").addEventListener("click", () => replaceStrokes(strokes.slice(0, -1)));
  byId("example").addEventListener("click", () => {
    replaceStrokes([]);
    show(decodeBytes(network.examples[examplesShown++ % network.examples.length]));
  });

  byId("hidden").width = Math.ceil(Math.sqrt(params.b1.length));
  byId("hidden").height = Math.ceil(params.b1.length / byId("hidden").width);
  redraw();
}
