"""Whole processes, from the gzip files to a test accuracy, and the chart of them."""

from functools import partial
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from .measure import Run, accuracy, alternated, print_table, seconds
from .peers import RECIPES, ROOT, ours, peer, sizes

CHART = ROOT / "dist/race.png"
PRESETS = ("fast", "standard", "best")
# The quickest found for each accuracy: the first layer's filters, batch size, epochs, rate.
CNN_RECIPES = {"99%": (8, 128, 3, 0.07), "99.3%": (16, 128, 4, 0.12), "99.45%": (32, 128, 6, 0.12)}
CNN_HIDDEN = 128
RIVALS = {"fast": "JAX", "standard": "CNN for 99.3%", "best": "CNN for 99.45%"}


def race(runs: int) -> None:
    series = {
        "mnist-net": {name: partial(ours, ["--preset", name]) for name in PRESETS},
        **{name: {name: partial(peer, name, sizes(*each))} for name, each in RECIPES.items()},
    }
    # bfloat16 is the quicker where the processor has instructions for it, and far slower elsewhere.
    precision = ["--bfloat16"] if _has_bfloat16() else []
    series["CNN in PyTorch"] = {
        f"CNN for {goal}": partial(
            peer, "CNN", ["--filters", filters, *sizes(CNN_HIDDEN, batch, epochs, rate), *precision]
        )
        for goal, (filters, batch, epochs, rate) in CNN_RECIPES.items()
    }
    results = alternated({k: job for jobs in series.values() for k, job in jobs.items()}, runs)
    print_table(
        ["", "Test accuracy", "Seconds", "Range", "Peak MB"],
        (
            [
                name,
                accuracy(done),
                f"{seconds(done):.2f}",
                f"{min(r.seconds for r in done):.2f} to {max(r.seconds for r in done):.2f}",
                f"{max(run.megabytes for run in done):.0f}",
            ]
            for name, done in results.items()
        ),
    )
    print_table(
        ["Preset", "Beside", "Share of its time"],
        (
            [preset, rival, f"{seconds(results[preset]) / seconds(results[rival]):.2f}"]
            for preset, rival in RIVALS.items()
        ),
    )
    _chart({label: [results[name] for name in jobs] for label, jobs in series.items()})
    print(f"The chart is in {CHART.relative_to(ROOT)}.")


def _has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "_bf16" in flags.read_text()


def _chart(series: dict[str, list[list[Run]]]) -> None:
    figure = Figure(figsize=(7.6, 3.6), dpi=110, layout="constrained")
    axes = figure.add_subplot(xscale="log")
    for (label, points), marker in zip(series.items(), "osDv^P", strict=False):
        x = [seconds(done) for done in points]
        y = [100 * mean(run.result["test_accuracy"] for run in done) for done in points]
        own = label == "mnist-net"
        axes.plot(x, y, marker=marker, label=label, linewidth=2.5 if own else 1)
        for name, *place in zip(PRESETS if own else (), x, y, strict=False):
            axes.annotate(
                name, (place[0], place[1]), (-4, 7), textcoords="offset points", ha="right"
            )
    ticks = [0.2, 0.5, 1, 2, 5, 10, 20, 50]
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(
        xlabel="seconds for the whole process, on a log scale", ylabel="MNIST test accuracy, %"
    )
    axes.margins(y=0.12)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    CHART.parent.mkdir(exist_ok=True)
    figure.savefig(CHART)
