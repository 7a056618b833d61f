// The forward pass, from the weights in the page. The tests hold it to Python's.
"use strict";
const network = JSON.parse(document.getElementById("network-data").textContent);
const ACTIVATIONS = { sigmoid: (a) => 1 / (1 + Math.exp(-a)), relu: (a) => Math.max(0, a) };

function decodeBytes(text) {
  const letters = atob(text);
  return new Uint8Array(letters.length).map((_, i) => letters.charCodeAt(i));
}

for (const factor of network.layers.flatMap((layer) => layer.factors)) {
  factor.scales = new Float32Array(decodeBytes(factor.scales).buffer);
  factor.values = new Int16Array(decodeBytes(factor.values).buffer);
}

// x W, with W stored row by row as integers, and a scale for each row.
function times(x, { scales, values }) {
  const sums = new Float64Array(values.length / x.length);
  x.forEach((value, i) => {
    if (value === 0) return;
    for (let j = 0; j < sums.length; j++) sums[j] += value * scales[i] * values[i * sums.length + j];
  });
  return sums;
}

const affine = (x, { factors, bias }) => factors.reduce(times, x).map((sum, j) => sum + bias[j]);

function forward(pixels) {
  const x = Float64Array.from(pixels, (pixel) => pixel / 255);
  const hidden = affine(x, network.layers[0]).map(ACTIVATIONS[network.activation]);
  // The last class is "none of these". A model that learned it gives it a logit of 0.
  const logits = [...affine(hidden, network.layers[1]), network.rejects ? 0 : -Infinity];
  const largest = Math.max(...logits);
  const powers = logits.map((logit) => Math.exp(logit - largest));
  const total = powers.reduce((a, b) => a + b);
  const shares = powers.map((power) => power / total);
  return { hidden, confidences: shares.slice(0, -1), none: shares.at(-1) };
}
