import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import mnist_net
from mnist_net.cli.choices import DataChoice
from mnist_net.data.named.catalogue import CATALOGUE
from mnist_net.model import ACTIVATIONS
from mnist_net.pictures import MIN_CONFIDENCE
from support import run, run_json, write
from support.drawings import STROKES
from support.models import FORMAT_1

# On the grid of STROKES, 100 wide and 140 high.
HOOKED_ONE = [[(15, 50), (62, 0), (60, 140)]]
CROSSED_SEVEN = [*STROKES["7"], [(35, 72), (95, 70)]]
RING = [(np.sin(a), np.cos(a)) for a in np.linspace(0, 2 * np.pi, 17)]
ZERO = [[(50 + 45 * x, 70 - 70 * y) for x, y in RING]]
EIGHT = [[(50 + 36 * x, middle - 35 * y) for x, y in RING] for middle in (35, 105)]


def beside(left, right, step, width=1):
    return [
        [((x + shift) * width, y) for x, y in stroke]
        for shift, strokes in ((0, left), (step, right))
        for stroke in strokes
    ]


NOT_DIGITS = {
    "42": beside(STROKES["4"], STROKES["2"], 125),
    "42, narrow": beside(STROKES["4"], STROKES["2"], 135, width=0.6),
    "42, touching": beside(STROKES["4"], STROKES["2"], 78),
    "11": [[(10, 0), (5, 140)], [(50, 0), (45, 140)]],
    "M": [[(0, 140), (12, 0), (62, 110), (112, 0), (124, 140)]],
    "M, shallow": [[(0, 140), (0, 0)], [(0, 0), (55, 70), (110, 0), (110, 140)]],
    "dot": [[(50, 70)]],
    "scribbled dot": [[(50, 70), (58, 66), (57, 76), (49, 77), (54, 68)]],
    "dash": [[(0, 70), (120, 66)]],
}
PHONE = {"width": 360, "height": 700}
SIDEWAYS = {"width": 640, "height": 320}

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


def on_screen(page, strokes, left=0.1, size=0.5):
    pad = page.locator("#pad")
    pad.scroll_into_view_if_needed()
    box = pad.bounding_box()
    corner = np.array([box["x"], box["y"]]) + np.array([left, 0.1]) * box["width"]
    return [(corner + np.array(s) / 140 * size * box["width"]).tolist() for s in strokes]


def draw(page, strokes, clear=True, **place):
    """Returns the answer."""
    if clear:
        page.click("#clear")
    for first, *rest in on_screen(page, strokes, **place):
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point)
        page.mouse.up()
    return page.inner_text("#answer")


def distance_from_python(page, model):
    pixels, confidences = page.evaluate("[[...shown.pixels], [...shown.confidences]]")
    return np.abs(model.confidences(np.uint8(pixels).reshape(1, 28, 28))[0] - confidences).max()


def with_params(model, activation="sigmoid", **params):
    net = mnist_net.TwoLayerNet.from_params(model.net.params | params, activation)
    return replace(model, net=net)


@pytest.fixture
def few_npz(few):
    np.savez("few.npz", x=few.test.images[:300], y=few.test.labels[:300])
    return "--data", "few.npz"


@pytest.mark.parametrize("which", ["model", "relu_model"])
def test_the_pad_reads_drawn_digits_as_python_does(report, request, which):
    model = request.getfixturevalue(which)
    page = report(model)
    assert Path("report.html").stat().st_size < 3_000_000
    for digit, left, size in [("2", 0.2, 0.8), ("4", 0.6, 0.4), ("5", 0.05, 0.6), ("7", 0.4, 0.25)]:
        answer = draw(page, STROKES[digit], left=left, size=size)
        confidences = page.evaluate("shown.confidences")
        assert np.argmax(confidences) == int(digit)
        assert answer == (digit if max(confidences) >= MIN_CONFIDENCE else "not sure")
        assert distance_from_python(page, model) < 2e-4
    page.click("#undo")
    assert page.inner_text("#answer") == "?"


def test_the_pad_reads_other_forms_and_ignores_a_stray_tap(report, model, few_npz):
    page = report(model, *few_npz)
    for digit, strokes in [("0", ZERO), ("8", EIGHT), ("7", CROSSED_SEVEN), ("1", HOOKED_ONE)]:
        assert draw(page, strokes) == digit
    pixels = page.evaluate("[...shown.pixels]")
    assert draw(page, [[(220, 220)], [(200, 10), (204, 13)]], clear=False) == "1"
    assert page.evaluate("[...shown.pixels]") == pixels


def test_strokes_that_are_no_digit_get_none_even_from_a_model_sure_of_everything(
    report, model, few_npz
):
    cocksure = with_params(model, b2=np.eye(10)[4] * 100)
    page = report(replace(cocksure, rejects=False), *few_npz)
    assert draw(page, STROKES["2"]) == "4"
    answers = {name: draw(page, strokes) for name, strokes in NOT_DIGITS.items()}
    assert answers == dict.fromkeys(NOT_DIGITS, "not a digit")


@pytest.mark.parametrize(
    ("logit", "rejects", "answer"),
    [(9, True, "3"), (1, True, "not sure"), (-3, True, "not a digit"), (-3, False, "3")],
)
def test_the_pad_is_sure_only_above_the_threshold(report, model, few_npz, logit, rejects, answer):
    b2 = np.where(np.arange(10) == 3, logit, -20)
    fixed = replace(with_params(model, W2=0 * model.net.params["W2"], b2=b2), rejects=rejects)
    page = report(fixed, *few_npz)
    assert draw(page, STROKES["7"]) == answer
    assert distance_from_python(page, fixed) < 1e-6


def test_a_second_finger_neither_draws_nor_cuts_a_stroke(report, model, few_npz):
    page = report(model, *few_npz, viewport=PHONE, has_touch=True)
    draw(page, STROKES["2"])
    by_mouse = np.array(page.evaluate("[...shown.pixels]"))
    page.click("#clear")
    screen = page.context.new_cdp_session(page)
    stroke, second = on_screen(page, [*STROKES["2"], [(200, 200), (200, 100)]])

    def touch(kind, **fingers):
        points = [{"x": x, "y": y, "id": int(name[1])} for name, (x, y) in fingers.items()]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.evaluate("new Promise(requestAnimationFrame)")

    for index, point in enumerate(stroke):
        touch("Move" if index else "Start", f0=point)
        if index == 3:
            touch("Start", f0=point, f1=second[0])
            touch("Move", f0=point, f1=second[1])
            touch("End", f1=second[1])
    touch("End")
    assert np.abs(page.evaluate("[...shown.pixels]") - by_mouse).mean() < 1


def test_example_shows_its_image_and_true_label(report, model, few):
    np.savez("mislabelled.npz", x=few.test.images[:1], y=[3])  # a 7
    page = report(model, "--data", "mislabelled.npz")
    page.click("#example")
    assert (page.inner_text("#truth"), page.inner_text("#answer")) == ("True label: 3", "7")
    ink = page.evaluate("[...pad.getContext('2d').getImageData(0, 0, 560, 560).data].join()")
    alpha = np.array(ink.split(",")[3::4], float).reshape(28, 20, 28, 20).mean(axis=(1, 3))
    assert np.corrcoef(alpha.ravel(), few.test.images[0].ravel())[0, 1] > 0.95
    draw(page, STROKES["2"], clear=False)
    assert page.inner_text("#truth") == ""


@pytest.mark.parametrize(("hidden", "rank"), [(1024, 784), (3000, 128)])
def test_wide_models_stay_small_and_close_to_python(report, model, hidden, rank):
    rng = np.random.default_rng(0)
    W1 = rng.normal(size=(784, rank)) @ rng.normal(size=(rank, hidden)) / (4 * rank**0.5)
    W2 = rng.normal(size=(hidden, 10)) / hidden**0.5
    wide = with_params(model, W1=np.float32(W1), b1=np.zeros(hidden), W2=W2)
    wide = replace(wide, rejects=False)
    np.savez("some.npz", x=rng.integers(256, size=(30, 28, 28)), y=np.arange(30) % 10)
    page = report(wide, "--data", "some.npz")
    assert Path("report.html").stat().st_size < 2_800_000  # MNIST's own images add 0.2 MB
    draw(page, STROKES["5"])
    assert distance_from_python(page, wide) < 2e-4


def test_an_activation_that_the_page_lacks_leaves_the_pad_out(report, model, few_npz, monkeypatch):
    monkeypatch.setitem(ACTIVATIONS, "tanh", (np.tanh, lambda z: 1 - z**2))
    page = report(with_params(model, "tanh"), *few_npz)
    assert page.locator("#pad, #network-data").count() == 0
    assert "tanh" in page.inner_text("#no-pad")


def test_the_page_says_what_was_learned_scored_and_confused(report, model, mnist):
    page = report(model)
    lede = page.inner_text(".lede")
    assert "trained on 60,000 images from MNIST" in lede
    assert "10,000 test images from MNIST" in lede
    assert ("not digits" in lede) == model.rejects
    assert page.locator("#other-images").count() == 0
    assert page.locator(".matrix .axis").all_inner_texts() == ["predicted", "true"]
    true, said, count = mnist_net.evaluate(model, mnist).commonest_confusions(1)[0]
    assert f"{true} read as {said}, in {count} images" in page.inner_text("#most-confused")
    confidences = model.confidences(mnist.test.images)
    row = (confidences.max(axis=1) * (confidences.argmax(axis=1) != mnist.test.labels)).argmax()
    surest = f"{mnist.test.labels[row]} read as {confidences[row].argmax()}"
    assert page.inner_text("#mistakes figcaption") == f"{surest}\n{confidences[row].max():.1%}"
    kept = {t["min_confidence"]: t["count"] for t in run_json("eval", "model.npz")["thresholds"]}
    assert f"{kept[MIN_CONFIDENCE]:,}" in page.inner_text("#thresholds .marked")


def test_a_named_set_gives_its_name_classes_and_credit(report, model, few, monkeypatch):
    entry = CATALOGUE["fashion"]
    data = replace(few.test, classes=entry.classes, name="fashion", source="x/t10k-images.gz")
    monkeypatch.setattr(DataChoice, "to_score", lambda _, model: model.unseen_part(data))
    page = report(replace(model, classes=entry.classes, dataset="fashion"))
    assert "test images from Fashion-MNIST" in page.inner_text(".lede")
    assert "t10k" not in page.inner_text("body")
    assert "Sneaker" in page.inner_text(".matrix")
    assert entry.credit in page.inner_text("footer")
    page.set_viewport_size(PHONE)
    assert page.locator("#confusion").evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_an_adapted_model_names_its_parent_and_its_curves_images(report, model, few_npz):
    settings = model.settings | {"from": "base.npz", "first_run": {"lr": 1}, "interrupted": True}
    page = report(replace(model, settings=settings, train_size=50), *few_npz)
    assert "went on from base.npz, a model of MNIST" in page.inner_text(".lede")
    assert "50 images" in page.inner_text(".lede")
    assert "not from the 300 test images" in page.inner_text("#other-images")
    assert "stopped after epoch" in page.inner_text(".lede")
    assert not any(word in page.inner_text(".settings") for word in ("init", "first"))


def test_old_and_hand_trained_models_claim_only_what_they_record(report, model, few_npz):
    page = report(mnist_net.load(FORMAT_1), *few_npz)
    assert "training batches" in page.inner_text(".legend")
    assert "None" not in page.inner_text("body")
    page = report(replace(model, settings={}, history=[]), *few_npz)
    assert "no record of its training" in page.inner_text("main")
    assert page.locator(".settings dt").all_inner_texts() == ["train size", "hidden", "activation"]


@pytest.mark.parametrize("viewport", [PHONE, SIDEWAYS], ids=["upright", "sideways"])
def test_nothing_hides_in_a_scroll_box_on_a_phone(report, model, viewport):
    page = report(model, viewport=viewport)
    page.click("summary")
    hidden = "box => box.scrollHeight - box.clientHeight + box.scrollWidth - box.clientWidth"
    assert [box.evaluate(hidden) for box in page.locator(".scroll").all()] == [0] * 4
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    assert page.locator(".pad-column").bounding_box()["height"] < viewport["height"]


@pytest.mark.parametrize("printed", [False, True], ids=["scripts off", "printed"])
def test_a_still_page_keeps_its_shading_and_offers_no_pad(report, model, printed):
    page = report(model, java_script_enabled=printed)
    page.emulate_media(media="print" if printed else "screen")
    assert not page.is_visible("#pad")
    assert "Choose a cell" not in page.inner_text("main")
    assert page.locator("#cell-images img").count() > 0
    style = "cell => ['backgroundColor', 'printColorAdjust'].map((k) => getComputedStyle(cell)[k])"
    cells = page.locator("[data-cell]").all()[::3]
    colours, adjusts = zip(*(cell.evaluate(style) for cell in cells), strict=True)
    assert len(set(colours)) > 3
    assert not printed or set(adjusts) == {"exact"}


def test_a_comparison_overlays_the_curves(report, model, relu_model, few_npz):
    hostile = replace(relu_model, settings=relu_model.settings | {"from": HOSTILE[2]})
    others = mnist_net.save(hostile, "<i>.npz"), mnist_net.save(replace(model, history=[]), "h.npz")
    page = report(model, *others, *few_npz, viewport=PHONE)
    assert page.locator("#results thead th").all_inner_texts()[1:] == [
        "model.npz", "<i>.npz", "h.npz"
    ]  # fmt: skip
    assert HOSTILE[2] in page.inner_text("#settings")
    assert page.locator(".legend b").all_inner_texts() == ["model.npz", "<i>.npz"]
    assert "h.npz has no record" in page.inner_text("main")
    for chart in page.locator(".chart").all():
        lines = chart.locator("g > path[style*='--series']")
        assert (
            len(set(lines.evaluate_all("all => all.map((p) => getComputedStyle(p).stroke)"))) == 2
        )
        assert lines.count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_keyboard_touch_and_a_phone(report, model, mnist):
    page = report(model, viewport=PHONE, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.tap("#pad")
    assert page.evaluate("Math.max(...shown.pixels)") > 0
    page.press("#example", "Enter")
    assert page.inner_text("#truth").startswith("True label: ")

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
    page = report(model, "--data", "set.npz", viewport=PHONE)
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
