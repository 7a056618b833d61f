// The forward pass, from the weights in the page. The tests hold it to Python's.
"use strict";
const network = JSON.parse(document.getElementById("network-data").textContent);
const decodeBytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const params = Object.fromEntries(
  Object.entries(network.params).map(([name, text]) => [name, new Float32Array(decodeBytes(text).buffer)]),
);

// x W + b, with W stored row by row.
function affine(x, W, b) {
  const sums = Float64Array.from(b);
  x.forEach((value, i) => {
    if (value === 0) return;
    for (let j = 0; j < sums.length; j++) sums[j] += value * W[i * sums.length + j];
  });
  return sums;
}

function forward(pixels) {
  const activate = network.activation === "relu" ? (a) => Math.max(0, a) : (a) => 1 / (1 + Math.exp(-a));
  const x = Float64Array.from(pixels, (pixel) => pixel / 255);
  const hidden = affine(x, params.W1, params.b1).map(activate);
  const logits = affine(hidden, params.W2, params.b2);
  const largest = Math.max(...logits);
  const powers = logits.map((logit) => Math.exp(logit - largest));
  const total = powers.reduce((a, b) => a + b);
  return { hidden, probabilities: powers.map((power) => power / total) };
}
