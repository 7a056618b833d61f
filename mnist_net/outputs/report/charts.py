"""The training curves, for a notebook or as SVG that takes its colours from the page."""

import io
from collections.abc import Sequence
from itertools import cycle

from ...classifier import Classifier
from ...errors import SettingsError, needs_extra
from ..describing import curve_sources, short_labels

with needs_extra("report"):
    import matplotlib.style
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator, PercentFormatter

SERIES = ("#0b62b0", "#b85000", "#00805f", "#a63d8f", "#7a6a00", "#3a9cc9", "#d1344b", "#444a55")
MARKERS = "osD^vPX"  # one fewer than the colours, so that the pairs do not soon repeat
MUTED, LINE = "#565e6b", "#dfddd6"
# The style sheet's name for each colour, by which dark mode reaches the charts.
VARIABLES = {MUTED: "muted", LINE: "line"} | {c: f"series-{i}" for i, c in enumerate(SERIES)}
STYLE = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), MUTED),
    "axes.edgecolor": LINE,
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mnist-net",
    "text.parse_math": False,
}
MOST_MARKED_POINTS = 30
LEAST_SPAN = 0.01  # of an axis, so that a flat curve still gets a scale


class Chart(Figure):
    def _repr_png_(self) -> bytes:
        """A plain figure shows itself in a notebook only once pyplot is set up."""
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()


def both_curves(models: Sequence[Classifier], labels: Sequence[str] | None) -> Chart:
    if not models or not all(model.history for model in models):
        raise SettingsError("Curves need models with a history, such as train() gives.")
    if labels is not None and len(labels) != len(models):
        raise SettingsError(f"Give one label for each of the {len(models)} models.")
    with matplotlib.style.context(["default", STYLE]):
        figure = Chart(figsize=(9, 3.4 + 0.22 * len(models)), dpi=110, layout="constrained")
        for index, measure in enumerate(("loss", "accuracy"), 1):
            axes = figure.add_subplot(1, 2, index)
            axes.set_title(measure.capitalize(), loc="left")
            lines = _draw(axes, models, measure)
        training, held_out = zip(*map(curve_sources, models), strict=True)
        if names := labels or (len(models) > 1 and short_labels(models)):
            held_out = tuple(map("{}: {}".format, names, held_out))
        lines, keys = lines[1::2] + lines[::2], held_out + training  # a row for each model
        figure.legend(lines, keys, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def inline_svg(models: Sequence[Classifier], measure: str) -> str:
    with matplotlib.style.context(["default", STYLE]):
        figure, text = Figure(figsize=(4.4, 2.7)), io.StringIO()
        _draw(figure.add_axes((0.14, 0.17, 0.82, 0.79)), models, measure)
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=blank)
    svg = text.getvalue()
    for colour, name in VARIABLES.items():
        svg = svg.replace(colour, f"var(--{name})")
    return svg[svg.index("<svg") :]


def _draw(axes: Axes, models: Sequence[Classifier], measure: str) -> list[Line2D]:
    """For each model, a dashed line for the training figures and a solid one for held-out ones."""
    epochs = max(len(model.history) for model in models)
    lines = []
    for model, colour, marker in zip(models, cycle(SERIES), cycle(MARKERS)):
        size = 4 if epochs <= MOST_MARKED_POINTS or len(model.history) == 1 else 0
        for part, dash, fill in (("train", "--", "none"), ("held_out", "-", colour)):
            values = [getattr(epoch, f"{part}_{measure}") for epoch in model.history]
            x = range(1, len(values) + 1)
            lines += axes.plot(x, values, marker + dash, c=colour, ms=size, mfc=fill, clip_on=False)

    # Each axis ends on a labelled tick, at or beyond the curves' extremes.
    high = max(axes.dataLim.y1, LEAST_SPAN)
    low = 0 if measure == "loss" else min(axes.dataLim.y0, high - LEAST_SPAN)
    y_ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    x_ticks = MaxNLocator(8, steps=[1, 2, 5, 10], integer=True).tick_values(1, max(epochs, 2))
    axes.set(xticks=x_ticks, xlim=(x_ticks[0], x_ticks[-1]), xlabel="epoch")
    axes.set(yticks=y_ticks, ylim=(y_ticks[0], y_ticks[-1]))
    if measure == "accuracy":
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0 if high - low > 0.03 else 1))
    axes.grid(axis="y", color=LINE)
    axes.tick_params(length=0, pad=5, colors=MUTED)
    axes.spines[["top", "right", "left"]].set_visible(False)
    return lines
