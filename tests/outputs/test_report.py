import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import mnist_net
from support import run, write
from support.drawings import STROKES

HOSTILE = [
    "</script><script>window.hit=1</script>",
    "$x^$",
    "<img src=x onerror='window.hit=1'>",
    "{{ 7*7 }}",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("no chromium on PATH, so the report cannot be opened")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def report(browser):
    """Write a report and open it. Any console message or request fails the test."""
    problems, pages = [], []

    def write_and_open(model, *data, name="model.npz", **context):
        run("eval", mnist_net.save(model, name), *data, "--report", "report.html")
        url = Path("report.html").resolve().as_uri()
        page = browser.new_page(offline=True, **context)
        pages.append(page)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request", lambda r: r.url == url or r.url.startswith("data:") or problems.append(r.url)
        )
        page.goto(url)
        return page

    yield write_and_open
    for page in pages:
        page.close()
    assert problems == []


def draw(page, digit, left, size):
    page.click("#clear")
    pad = page.locator("#pad")
    pad.scroll_into_view_if_needed()
    box = pad.bounding_box()
    for stroke in STROKES[digit]:
        for index, (x, y) in enumerate(stroke):
            at = (left + x / 140 * size) * box["width"], (0.1 + y / 140 * size) * box["height"]
            page.mouse.move(box["x"] + at[0], box["y"] + at[1], steps=2)
            if index == 0:
                page.mouse.down()
        page.mouse.up()


@pytest.mark.parametrize("which", ["model", "relu_model"])
def test_the_pad_reads_drawn_digits_as_python_does(report, request, which):
    model = request.getfixturevalue(which)
    page = report(model)
    assert Path("report.html").stat().st_size < 3_000_000
    for digit, left, size in [("2", 0.2, 0.8), ("4", 0.6, 0.4), ("5", 0.05, 0.6), ("7", 0.4, 0.25)]:
        draw(page, digit, left, size)
        assert page.inner_text("#answer") == digit
        pixels, probabilities = page.evaluate("[[...shown.pixels], [...shown.probabilities]]")
        assert np.abs(model.predict_proba(np.uint8(pixels))[0] - probabilities).max() < 1e-4
    page.click("#undo")
    assert page.inner_text("#answer") == "?"


def test_keyboard_touch_and_a_phone(report, model, mnist):
    page = report(model, viewport={"width": 360, "height": 700}, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.tap("#pad")
    assert page.evaluate("Math.max(...shown.pixels)") > 0
    page.press("#example", "Enter")
    assert page.inner_text("#answer").isdecimal()

    confusion = mnist_net.evaluate(model, mnist).confusion
    page.click("[data-cell='4,8']")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#cell-title").startswith(f"4 read as 9: {confusion[4, 9]} ")
    assert page.locator("#cell-images img").count() == min(12, confusion[4, 9])
    page.click("[data-cell='1,1']")
    assert page.locator("#cell-images img").count() == 12


def test_names_stay_text(report, model, few):
    classes = (*HOSTILE, *"456789")
    np.savez("<b>$x^$.npz", x=few.test.images, y=np.array(classes)[few.test.labels])
    page = report(
        replace(model, classes=classes, dataset=None), "--data", "<b>$x^$.npz", name="<i>.npz"
    )
    page.click("[data-cell='0,0']")
    assert page.evaluate("window.hit") is None
    assert all(text in page.text_content("main") for text in HOSTILE)
    assert HOSTILE[0] in page.text_content("#cell-title")
    assert page.text_content("h1") == "<i>.npz"
    assert "<b>$x^$.npz" in page.text_content(".lede")


def test_no_mistakes_and_missing_classes(report, model, few):
    data = few.test.take(slice(4))
    np.savez("easy.npz", x=data.images, y=data.labels)
    assert "no mistakes" in report(model, "--data", Path("easy.npz").resolve()).inner_text("main")
    assert str(Path.cwd()) not in Path("report.html").read_text()


@pytest.mark.parametrize(("classes", "shape"), [(62, (12, 20)), (150, (1, 30))])
def test_many_classes_and_other_sizes(report, classes, shape):
    rng = np.random.default_rng(0)
    labels = np.arange(classes * 20) % classes
    images = rng.integers(100, size=(classes, *shape))[labels] + rng.integers(
        150, size=(len(labels), *shape)
    )
    np.savez("set.npz", x=images, y=labels)
    model = mnist_net.train(mnist_net.load_data("set.npz"), "fast", epochs=3)
    page = report(model, "--data", "set.npz", viewport={"width": 360, "height": 700})
    assert page.locator("#pad").count() == 0
    assert page.locator("#cell-images img").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_report_replaces_only_a_report(model_path, digits_npz):
    page = write("index.html", "<html>mine</html>")
    for path in (page, model_path):
        run("eval", model_path, "--report", path, status=1)
    assert page.read_text() == "<html>mine</html>"
    for _ in range(2):
        run("eval", model_path, "--data", digits_npz, "--report", "report.html")
