// The confusion matrix: choosing a cell, and the arrow keys.
"use strict";
{
  const { classes, images } = JSON.parse(document.getElementById("cells-data").textContent);
  const area = document.getElementById("confusion");
  const isMatrix = area.querySelector("table") !== null;
  const buttons = [...area.querySelectorAll("button")];
  const place = (button) => button.dataset.cell.split(",").map(Number);
  const count = (button) => Number(button.dataset.count);
  const isRight = (button) => place(button)[0] === place(button)[1];
  let chosen = null;

  function choose(button) {
    chosen?.removeAttribute("aria-pressed");
    if (chosen && isMatrix) chosen.tabIndex = -1; // the whole matrix is one tab stop
    chosen = button;
    button.setAttribute("aria-pressed", "true");
    button.tabIndex = 0;

    const [truth, said] = place(button).map((index) => classes[index]);
    const urls = images[button.dataset.cell] ?? [];
    const amount = `${count(button).toLocaleString("en")} image${count(button) === 1 ? "" : "s"}`;
    const shown = urls.length < count(button) ? `; the first ${urls.length} are shown` : "";
    document.getElementById("cell-title").textContent = `${truth} read as ${said}: ${amount}${shown}`;
    document.getElementById("cell-images").replaceChildren(
      ...urls.map((src) => Object.assign(new Image(), { src, alt: `${truth} read as ${said}` })),
    );
  }

  const mistakes = buttons.filter((button) => count(button) && !isRight(button));
  const worst = mistakes.reduce((a, b) => (count(b) > count(a) ? b : a), mistakes[0]);
  for (const button of buttons) Object.assign(button, { disabled: false, tabIndex: isMatrix ? -1 : 0 });
  if (buttons.length) choose(worst ?? buttons.find(count));

  area.addEventListener("click", (event) => {
    if (event.target.dataset.cell) choose(event.target);
  });
  area.addEventListener("keydown", (event) => {
    const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
    const move = moves[event.key];
    if (!isMatrix || !move) return;
    event.preventDefault();
    const [row, column] = place(chosen).map((at, axis) =>
      Math.min(classes.length - 1, Math.max(0, at + move[axis])),
    );
    choose(buttons[row * classes.length + column]);
    chosen.focus();
  });
}
