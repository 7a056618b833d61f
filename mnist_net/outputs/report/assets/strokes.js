// What the strokes alone can tell. Framing hides size and spacing from the network, and a model
// that never learned "not a digit" names a digit for anything. A stroke is a list of [x, y].
"use strict";
const LEAST_STROKE = 0.12; // of the longest stroke's extent; anything less is a stray tap
const LEAST_EXTENT = 2.5; // pen widths; anything less is a dot
const LEAST_NEIGHBOUR = 0.6; // a separate mark this tall, against the tallest, is another digit
const WIDEST_DIGIT = 1.6; // width over height
const MOST_CROSSINGS = 2.25; // strokes that a level line meets, on average: 0 has two, M nearly three
const LEVELS = 24;

function bounds(points) {
  const [left, top] = [0, 1].map((axis) => points.reduce((a, p) => Math.min(a, p[axis]), Infinity));
  const [right, bottom] = [0, 1].map((axis) => points.reduce((a, p) => Math.max(a, p[axis]), -Infinity));
  const [width, height] = [right - left, bottom - top];
  return { left, top, right, bottom, width, height, extent: Math.max(width, height) };
}

function withoutTaps(strokes, pen) {
  const extents = strokes.map((stroke) => bounds(stroke).extent);
  const longest = Math.max(...extents);
  return strokes.filter((_, i) => extents[i] >= Math.min(longest, Math.max(pen / 2, LEAST_STROKE * longest)));
}

// The same stroke, with its points `step` apart however fast it was drawn.
function resampled(stroke, step) {
  const points = [stroke[0]];
  for (const [x, y] of stroke) {
    for (;;) {
      const [lastX, lastY] = points.at(-1);
      const share = step / Math.hypot(x - lastX, y - lastY);
      if (share > 1) break;
      points.push([lastX + (x - lastX) * share, lastY + (y - lastY) * share]);
    }
  }
  return points;
}

// The points of each group of strokes whose ink touches.
function marksOf(strokes, pen) {
  let marks = [];
  for (const points of strokes.map((stroke) => resampled(stroke, pen / 2))) {
    const touches = (mark) => mark.some((p) => points.some((q) => Math.hypot(p[0] - q[0], p[1] - q[1]) < pen));
    const joined = marks.filter(touches);
    marks = [...marks.filter((mark) => !joined.includes(mark)), points.concat(...joined)];
  }
  return marks;
}

// How many runs of ink a level line meets, on average from top to bottom.
function meanCrossings(points, pen) {
  const { top, height } = bounds(points);
  let runs = 0;
  for (let level = 0.5; level < LEVELS; level++) {
    const near = points.filter((point) => Math.abs(point[1] - top - (height * level) / LEVELS) <= pen / 4);
    const xs = near.map((point) => point[0]).sort((a, b) => a - b);
    runs += xs.filter((x, i) => i === 0 || x - xs[i - 1] > pen).length;
  }
  return runs / LEVELS;
}

// Why these strokes are not one character, or null. Other scripts may be wide or come in parts.
function faultOf(strokes, pen, digits) {
  const { width, height, extent } = bounds(strokes.flat());
  if (extent < LEAST_EXTENT * pen) return "only a dot";
  if (!digits) return null;
  const marks = marksOf(strokes, pen);
  const heights = marks.map((mark) => bounds(mark).height);
  if (heights.filter((each) => each >= LEAST_NEIGHBOUR * Math.max(...heights)).length > 1) {
    return "draw one at a time";
  }
  if (width > WIDEST_DIGIT * height) return "too wide";
  return meanCrossings(marks.flat(), pen) > MOST_CROSSINGS ? "too many strokes" : null;
}
