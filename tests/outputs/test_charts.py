import io
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import mnist_net
from mnist_net.outputs.report import plot_curves
from mnist_net.training.metrics import Epoch
from support import python
from support.models import FORMAT_1


@pytest.fixture(scope="module")
def small(few):
    return mnist_net.train(few, "fast", hidden=16, epochs=3)


def legend(chart):
    return [text.get_text() for text in chart.legends[0].texts]


def changed(model, **settings):
    return replace(model, settings=model.settings | settings)


def test_a_chart_shows_itself_and_can_be_saved(small):
    chart = plot_curves(small, small, labels=["$x^$", "<b>"])
    assert Image.open(io.BytesIO(chart._repr_png_())).width > 800
    chart.savefig("curves.svg")
    assert "<svg" in Path("curves.svg").read_text()
    assert legend(chart)[:2] == ["$x^$: test images", "<b>: test images"]
    training, held_out = chart.axes[1].lines[:2]
    assert list(training.get_ydata()) == [epoch.train_accuracy for epoch in small.history]
    assert list(held_out.get_ydata()) == [epoch.held_out_accuracy for epoch in small.history]


def test_models_are_labelled_by_the_settings_that_differ(small):
    chart = plot_curves(changed(small, lr=0.01), changed(small, lr=3.0))
    assert legend(chart)[:2] == ["lr 0.01: test images", "lr 3: test images"]
    assert legend(plot_curves(small, small))[1] == "model 2: test images"
    other = changed(small, preset="best", epochs=9, lr=1.5, momentum=0.5)
    names = legend(plot_curves(small, other, changed(other, momentum=0.0)))
    assert names[2] == "preset best, epochs 9, momentum 0: test images"


def test_curves_say_what_they_were_measured_on(small):
    assert legend(plot_curves(changed(small, distortion=1))) == ["test images", "training images"]
    old = changed(mnist_net.load(FORMAT_1), distortion=0.9, focus=10)
    assert legend(plot_curves(old))[1] == "training batches, warped, hard ones favoured"
    assert legend(plot_curves(changed(old, distortion=0, focus=1)))[1] == "training batches"
    validated = replace(small, split=replace(small.split, validation=100))
    assert legend(plot_curves(validated))[0] == "validation images"


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 17), st.floats(0, 1)), min_size=1, max_size=40))
def test_labelled_ticks_enclose_the_whole_curve(small, points):
    history = [Epoch(i, *point, *point, 1.0) for i, point in enumerate(points, 1)]
    chart = plot_curves(replace(small, history=history))
    for axes, values in zip(chart.axes, zip(*points, strict=True), strict=True):
        x, y = axes.get_xticks(), axes.get_yticks()
        assert (axes.get_xlim(), axes.get_ylim()) == ((x[0], x[-1]), (y[0], y[-1]))
        assert x[0] <= 1 <= len(points) <= x[-1]
        assert -1e-9 <= y[0] <= min(values) + 1e-9
        assert max(values) <= y[-1] + 1e-9
    assert y[-1] <= 1 + 1e-9


def test_what_cannot_be_plotted_is_named(small):
    with pytest.raises(mnist_net.MnistNetError, match="history"):
        plot_curves(small, replace(small, history=[]))
    with pytest.raises(mnist_net.MnistNetError, match="one label for each"):
        plot_curves(small, labels=["a", "b"])


def test_the_import_needs_no_extra_and_the_call_names_it():
    result = python(
        "import sys; sys.modules.update(matplotlib=None, jinja2=None, PIL=None)\n"
        "from mnist_net.outputs.report import plot_curves; print('imported'); plot_curves()"
    )
    assert result.stdout == "imported\n"
    assert 'pip install ".[report]"' in result.stderr
