"""The training curves, as inline SVG that takes its colours and font from the page."""

import io
from collections.abc import Sequence

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

# Stand-in colours, swapped for the style sheet's variables so that dark mode reaches the charts.
COLOURS = {"train": "#010101", "held-out": "#020202", "muted": "#030303", "line": "#040404"}
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "mnist-net",
    "font.size": 10,
    "text.color": COLOURS["muted"],
    "axes.labelcolor": COLOURS["muted"],
    "xtick.color": COLOURS["muted"],
    "ytick.color": COLOURS["muted"],
    "axes.edgecolor": COLOURS["line"],
    "grid.color": COLOURS["line"],
    "axes.formatter.useoffset": False,
}
MOST_MARKED_POINTS = 30


def curves(train: Sequence[float], held_out: Sequence[float | None], percent: bool) -> str:
    """Both series by epoch. They differ in dash and marker too, not only in colour."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type,unused-ignore]
        figure = Figure(figsize=(4.4, 2.7))
        axes = figure.add_axes((0.14, 0.17, 0.84, 0.79))
        epochs = range(1, len(train) + 1)
        size = 4 if len(train) <= MOST_MARKED_POINTS else 0
        axes.plot(epochs, train, "s--", color=COLOURS["train"], markersize=size)
        scored = [float("nan") if value is None else value for value in held_out]
        axes.plot(epochs, scored, "o-", color=COLOURS["held-out"], markersize=size)
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        else:
            axes.set_ylim(bottom=0)
        axes.grid(axis="y")
        axes.tick_params(length=0, pad=5)
        axes.spines[["top", "right", "left"]].set_visible(False)
        text = io.StringIO()
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=blank)
    svg = text.getvalue()
    for name, colour in COLOURS.items():
        svg = svg.replace(colour, f"var(--{name})")
    return svg[svg.index("<svg") :]
