// The drawing pad: strokes in, the network's input and layers out.
"use strict";
let shown = null; // { pixels, hidden, confidences, none } for what is on the pad
{
  const SUPERSAMPLING = 6;
  const MOST_BARS = 10;
  const INK = [27, 32, 40];
  const NONE = network.digits ? "not a digit" : "not a character";
  const [height, width] = network.shape;
  const inkToPixel = (value) => (network.background === "light" ? 255 - value : value); // and back
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const byId = (id) => document.getElementById(id);
  const pad = byId("pad");
  const pen = pad.width / 20;
  let strokes = [];
  let activePointer = null;
  let examplesShown = 0;

  function trace(context, strokes, lineWidth, place = (point) => point) {
    Object.assign(context, { lineWidth, lineCap: "round", lineJoin: "round", strokeStyle: `rgb(${INK})` });
    for (const stroke of strokes) {
      const points = stroke.map(place);
      context.beginPath();
      context.moveTo(points[0][0] - 0.01, points[0][1]); // so that a tap leaves a dot
      for (const point of points) context.lineTo(...point);
      context.stroke();
    }
  }

  // Redraw the strokes with the training images' size and pen, centred on their centre of mass.
  function inputPixels(strokes) {
    const { left, top, right, bottom } = bounds(strokes.flat());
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
      trace(context, strokes, network.stroke, ([x, y]) => [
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
    return Uint8ClampedArray.from(centred, inkToPixel);
  }

  function paint(canvas, values, colour) {
    const context = canvas.getContext("2d");
    const image = context.createImageData(canvas.width, canvas.height);
    values.forEach((value, i) => image.data.set(colour(value), 4 * i));
    context.putImageData(image, 0, 0);
  }

  function bar(label, probability) {
    const item = document.createElement("li");
    const [name, length, figure] = [0, 1, 2].map(() => item.appendChild(document.createElement("span")));
    name.textContent = label;
    length.className = "bar";
    length.style.setProperty("--share", `${100 * (probability ?? 0)}%`);
    figure.textContent = probability === undefined ? "–" : percent(probability);
    return item;
  }

  // What to say, and why. `fault` is a reason, from the strokes alone, that this is no character.
  function verdict(best, fault) {
    if (fault) return [NONE, fault];
    if (!shown) return ["?", ""];
    const [label, confidence] = [network.classes[best], shown.confidences[best]];
    if (confidence >= network.minConfidence) return [label, `${percent(confidence)} sure`];
    if (shown.none > 0.5) return [NONE, `${percent(shown.none)} likely`];
    return ["not sure", `perhaps ${label}, at ${percent(confidence)}`];
  }

  function show(pixels, fault = null) {
    shown = pixels && { pixels, ...forward(pixels) };
    const { hidden = [], confidences = [], none } = shown ?? {};
    const brightest = hidden.reduce((a, b) => Math.max(a, b), 1);
    paint(byId("input"), pixels ?? [], (value) => [value, value, value, 255]);
    paint(byId("hidden"), hidden, (value) => [150, 215, 255, (255 * value) / brightest]);

    const ranked = [...network.classes.keys()].sort((a, b) => (shown ? confidences[b] - confidences[a] : 0));
    [byId("answer").textContent, byId("certainty").textContent] = verdict(ranked[0], fault);
    byId("answer").classList.toggle("worded", byId("answer").textContent.length > 3);
    const listed = ranked.slice(0, MOST_BARS).sort((a, b) => a - b);
    const bars = listed.map((k) => bar(network.classes[k], fault ? undefined : confidences[k]));
    if (network.rejects) bars.push(bar("none", fault ? undefined : none));
    byId("bars").replaceChildren(...bars);
  }

  function redraw() {
    const context = pad.getContext("2d");
    const meant = withoutTaps(strokes, pen);
    context.clearRect(0, 0, pad.width, pad.height);
    context.globalAlpha = 0.2; // a tap that is ignored stays faint
    trace(context, strokes, pen);
    context.globalAlpha = 1;
    trace(context, meant, pen);
    byId("pad-hint").hidden = strokes.length > 0;
    byId("truth").textContent = "";
    if (strokes.length) show(inputPixels(meant), faultOf(meant, pen, network.digits));
    else show(null);
  }

  function showExample() {
    const [text, label] = network.examples[examplesShown++ % network.examples.length];
    const pixels = decodeBytes(text);
    const small = Object.assign(document.createElement("canvas"), { width, height });
    const scale = pad.width / Math.max(width, height);
    const [across, down] = [width * scale, height * scale];
    replaceStrokes([]);
    paint(small, pixels, (value) => [...INK, inkToPixel(value)]);
    pad.getContext("2d").drawImage(small, (pad.width - across) / 2, (pad.height - down) / 2, across, down);
    byId("pad-hint").hidden = true;
    byId("truth").textContent = `True label: ${network.classes[label]}`;
    show(pixels);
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
    if (event.button !== 0 || activePointer !== null) return; // a second finger draws nothing
    activePointer = event.pointerId;
    pad.setPointerCapture(activePointer);
    strokes.push([]);
    extend(event);
  });
  pad.addEventListener("pointermove", (event) => {
    if (event.pointerId === activePointer) extend(event);
  });
  pad.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId === activePointer) activePointer = null;
  });
  byId("clear").addEventListener("click", () => replaceStrokes([]));
  byId("undo").addEventListener("click", () => replaceStrokes(strokes.slice(0, -1)));
  byId("example").addEventListener("click", showExample);

  const units = network.layers[0].bias.length;
  byId("hidden").width = Math.ceil(Math.sqrt(units));
  byId("hidden").height = Math.ceil(units / byId("hidden").width);
  redraw();
}
