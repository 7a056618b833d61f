import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

import make_photos
import mnist_net
from mnist_net.errors import DataError
from mnist_net.pictures import sets
from mnist_net.pictures.preparation import Preparation, bounds
from mnist_net.pictures.prepare import prepare
from support import QUICK, run, run_json, write
from support.drawings import STROKES, drawing, saved


def in_alpha(digit, colour):
    picture = Image.new("RGBA", (300, 300), colour)
    picture.putalpha(ImageOps.invert(drawing(digit)))
    return picture


def sheet_with_clear_margin(digit):
    return ImageOps.expand(drawing(digit).convert("RGBA"), 40, (0, 0, 0, 0))


def rotated(digit):
    picture = drawing(digit).transpose(Image.Transpose.ROTATE_90)
    picture.getexif()[0x0112] = 6
    return picture


def sixteen_bit(digit):
    return Image.fromarray(np.asarray(drawing(digit, ink=20, paper=230), np.uint16) * 257)


def grainy(picture, sigma=5):
    noise = np.random.default_rng(0).normal(0, sigma, picture.size[::-1])
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def shadowed(picture):
    y, x = np.indices(picture.size[::-1])
    return grainy(Image.fromarray((picture * (0.7 + 0.25 * np.tanh((x - y) / 6))).astype(np.uint8)))


def ruled(picture, shade=150, grid=False):
    for at in range(10, 300, 45):
        ImageDraw.Draw(picture).line((0, at, 300, at + 9), shade, 2)
        if grid:
            ImageDraw.Draw(picture).line((at, 0, at - 9, 300), shade, 2)
    return Image.fromarray(np.asarray(picture))


def specked(picture):
    for x, y in [(20, 30), (260, 40), (240, 250), (60, 200), (225, 120)]:
        ImageDraw.Draw(picture).ellipse((x, y, x + 6, y + 6), 0)
    return picture


def dashed(digit):
    pixels = np.array(drawing(digit))
    y, x = np.indices(pixels.shape)
    pixels[(y + x // 2) % 34 < 7] = 255
    return Image.fromarray(pixels)


def under_a_hand(picture):
    light = Image.new("L", picture.size, 255)
    ImageDraw.Draw(light).rectangle((115, 110, 180, 300), 170)
    return ImageChops.multiply(picture, light.filter(ImageFilter.GaussianBlur(8)))


def on_wood(digit):
    table = grainy(Image.new("L", (400, 400), 110), 18)
    table.paste(drawing(digit, paper=230, pen=5), (50, 50))
    return table


def printed(picture, shape, place):
    getattr(ImageDraw.Draw(picture), shape)(
        place, width=3, **{"fill" if shape == "line" else "outline": 0}
    )
    return picture


def blank(shade=235):
    return Image.new("L", (300, 300), shade)


def on(paper, digit):
    return Image.fromarray(np.minimum(paper, drawing(digit, pen=5, ink=30)))


PICTURES = {
    "plain.png": drawing,
    "light-on-dark.png": lambda d: drawing(d, ink=255, paper=0),
    "chalk.jpg": lambda d: grainy(drawing(d, ink=200, paper=60, pen=6)),
    "rgb.bmp": lambda d: drawing(d, mode="RGB", ink="red", paper="white"),
    "palette.gif": lambda d: drawing(d).convert("P"),
    "one-bit.tiff": lambda d: drawing(d).convert("1"),
    "cmyk.jpg": lambda d: drawing(d).convert("CMYK"),
    "16-bit.png": sixteen_bit,
    "black-alpha.png": lambda d: in_alpha(d, "black"),
    "white-alpha.webp": lambda d: in_alpha(d, "white"),
    "clear-margin.png": sheet_with_clear_margin,
    "exif.jpg": rotated,
    "corner.png": lambda d: drawing(d, (3000, 2000), (2, 2), 0.2, 2),
    "12-megapixels.jpg": lambda d: drawing(
        d, (4000, 3000), (2500, 400), 6, 7, "blue", "ivory", "RGB"
    ),
    "tiny-in-12-megapixels.jpg": lambda d: drawing(d, (4000, 3000), (900, 2000), 0.4, 3, 0, 220),
    "thin-and-cropped.png": lambda d: drawing(d, (400, 561), (0, 0), 4, 4),
    "bold-and-cropped.png": lambda d: drawing(d, (110, 150), (5, 5), 1, 20),
    "small.png": lambda d: drawing(d, (110, 150), (5, 5), 1, 16).resize(
        (12, 16), Image.Resampling.BOX
    ),
    "pencil.jpg": lambda d: grainy(drawing(d, ink=120, paper=160, pen=4), 3),
    "shadow.jpg": lambda d: shadowed(drawing(d, ink=40)),
    "specks.png": lambda d: specked(drawing(d, pen=5)),
    "ruled.jpg": lambda d: on(ruled(blank()), d),
    "dark-rules.png": lambda d: on(ruled(blank(), 30), d),
    "squared.jpg": lambda d: shadowed(on(ruled(blank(), grid=True), d)),
    "framed.png": lambda d: ImageOps.expand(drawing(d), 3, 0),
    "on-a-table.jpg": lambda d: grainy(drawing(d, pen=5).rotate(6, expand=True, fillcolor=50)),
    "dashed.png": dashed,
    "small-in-shadow.png": lambda d: shadowed(drawing(d, ink=40, pen=14)).resize((44, 44)),
    "small-and-framed.png": lambda d: ImageOps.expand(drawing(d).resize((60, 60)), 2, 0),
    "shadow-of-a-hand.png": lambda d: under_a_hand(drawing(d, ink=30, pen=4)),
    "on-wood.png": on_wood,
    "in-a-box.png": lambda d: printed(drawing(d), "rectangle", (60, 40, 240, 240)),
    "underlined.png": lambda d: printed(drawing(d), "line", (40, 230, 260, 232)),
}


@pytest.mark.parametrize("name", PICTURES)
def test_every_kind_of_picture_gives_the_same_answer(model, name):
    for digit in STROKES:
        image = prepare(saved(PICTURES[name](digit), name), model.preparation)
        plain = prepare(saved(drawing(digit), "reference.png"), model.preparation)
        assert model.predict(image)[0] == digit
        assert np.corrcoef(image.ravel(), plain.ravel())[0, 1] > 0.6


def test_a_stroke_along_a_dark_line_is_kept(model):
    four = prepare(saved(PICTURES["dark-rules.png"]("4"), "four.png"), model.preparation)
    assert (four > 128).sum(axis=1).max() >= 12


def test_the_result_is_framed_like_mnist_and_keeps_a_detached_bar(model):
    image = prepare(saved(drawing("5", pen=3), "five.png"), model.preparation)
    digit = image[bounds(image > 0)]
    assert max(digit.shape) == 20
    assert digit[:3, -3:].max() > 128
    centre = (np.indices(image.shape) * image).sum(axis=(1, 2)) / image.sum()
    assert np.abs(centre - 14).max() <= 0.5


@pytest.mark.parametrize(
    "picture",
    [
        blank(), blank(0), blank().resize((28, 28)), Image.new("L", (1, 1)),
        Image.new("RGBA", (99, 99)), grainy(blank()), grainy(blank().resize((28, 28))),
        shadowed(blank()).resize((32, 32)),
        shadowed(blank()), ruled(blank()), grainy(ruled(blank(), grid=True)), specked(blank()),
    ],
)  # fmt: skip
def test_a_blank_picture_is_not_guessed(model, picture):
    with pytest.raises(DataError, match="No digit found"):
        prepare(saved(picture, "blank.png"), model.preparation)


def test_pictures_exported_from_mnist_are_unchanged(few, model):
    for index, image in enumerate(few.test.images[:200]):
        path = saved(Image.fromarray(255 - image if index % 2 else image), "digit.png")
        assert np.array_equal(prepare(path, model.preparation), image)


def test_photos(few, model):
    rng = np.random.default_rng(7)
    paths = (
        saved(make_photos.photograph(image, rng), "photo.jpg") for image in few.train.images[:40]
    )
    images = np.array([prepare(path, model.preparation) for path in paths])
    assert (model.predict(images).astype(int) == few.train.labels[:40]).sum() >= 37


def test_one_bad_picture_does_not_stop_the_rest(model_path):
    saved(drawing("7"), "in/10.JPG")
    good = saved(drawing("4"), "in/9.png").read_bytes()
    saved(blank(), "in/blank.png")
    write("in/cut.png", good[:200])
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + good[24:29]
    write("in/huge.png", good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:])
    write("in/script.png", "%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    for junk in (".DS_Store", "Thumbs.db", "._9.png"):
        write(f"in/{junk}", "junk")
    answers = run_json("predict", "--model", model_path, "in", "absent.png", status=1)
    assert [answer["label"] for answer in answers] == ["4", "7", *[None] * 5]
    causes = ["No digit found", "damaged", "megapixels", "not a picture", "does not exist"]
    assert all(cause in answer["error"] for cause, answer in zip(causes, answers[2:], strict=True))
    assert run("predict", "--model", model_path, "in", status=1).stdout.count("(then ") == 2


def test_many_pictures_give_the_same_results_in_order(model):
    paths = [saved(drawing(digit), f"{digit}.png") for digit in STROKES]
    *images, fault = sets.prepare_set([*paths, saved(blank(), "blank.png")], model.preparation)
    assert np.array_equal(images, [prepare(path, model.preparation) for path in paths])
    assert "No digit found" in str(fault)


def test_previews_show_what_the_network_saw(model, model_path):
    paths = saved(drawing("2"), "a/digit.png"), saved(drawing("7"), "b/digit.png")
    for _ in range(2):
        run("predict", "--model", model_path, *paths, "--preview", "seen")
    for path, preview in zip(paths, sorted(Path("seen").iterdir()), strict=True):
        assert np.array_equal(Image.open(preview), prepare(path, model.preparation))
    mine = saved(blank(), "seen/digit.seen.png").read_bytes()
    run("predict", "--model", model_path, paths[0], "--preview", "seen", status=1)
    assert Path("seen/digit.seen.png").read_bytes() == mine


@pytest.mark.parametrize("split", [False, True])
def test_training_on_a_folder_of_handwriting(few, split):
    for index, (image, label) in enumerate(
        zip(few.train.images[:400], few.train.labels, strict=False)
    ):
        part = ("test/" if index % 5 == 0 else "train/") if split else ""
        saved(Image.fromarray(255 - image).resize((70, 70)), f"set/{part}digit {label}/{index}.png")
    write("set/.DS_Store", "junk")
    trained = run_json("train", "--data", "set", "--epochs", 20)
    assert trained["settings"]["handwriting"]
    assert trained["test_accuracy"] > 0.7
    assert trained["test_size"] == pytest.approx(80 if split else 40, abs=4)
    assert run_json("eval", "--data", "set")["accuracy"] == trained["test_accuracy"]
    assert run_json("predict", saved(drawing("7"), "seven.png"))[0]["label"] == "digit 7"


def test_other_pictures_keep_their_size_and_shading():
    rng = np.random.default_rng(0)
    for index in range(40):
        picture = Image.new("L", (40, 30))
        shape = getattr(ImageDraw.Draw(picture), ["ellipse", "rectangle"][index % 2])
        shape((5, 3, *rng.integers(24, 28, 2)), int(rng.integers(90, 200)))
        path = saved(picture, f"set/{index % 2}/{index}.png")
    run("train", "--data", "set", *QUICK)
    look = mnist_net.load().preparation
    assert (look.handwriting, look.shape) == (False, (30, 40))
    assert np.array_equal(prepare(path, look), picture)


def test_a_thing_on_white_is_turned_to_the_models_background():
    picture = Image.new("L", (200, 100), 255)
    ImageDraw.Draw(picture).rectangle((20, 20, 180, 80), 100)
    image = prepare(saved(picture, "shoe.png"), Preparation((28, 28), False, "dark"))
    assert (image[14, 14], image[4, 14]) == (155, 0)


def write_classes(*folders):
    for folder in folders:
        for digit in "27":
            for pen in (4, 8, 12):
                saved(drawing(digit, pen=pen), f"{folder}/{digit}/{pen}.png")


@pytest.mark.parametrize(
    "folders",
    [("trainingSet", "testSet"), ("train_images", "val"), ("zip/training", "zip/testing")],
)
def test_part_folders_are_not_taken_for_classes(folders):
    write_classes(*(f"set/{folder}" for folder in folders))
    saved(blank(), f"set/{folders[0]}/7/4.seen.png")
    data = mnist_net.load_data("set")
    assert (data.train.classes, len(data.train), len(data.test)) == (("2", "7"), 6, 6)


def test_two_levels_of_possible_classes_are_refused():
    write_classes("set/anna", "set/ben")
    with pytest.raises(DataError, match="could be anna, ben"):
        mnist_net.load_data("set")


def test_a_class_may_be_called_train():
    write_classes("set")
    Path("set/2").rename("set/train")
    assert mnist_net.load_data("set").train.classes == ("7", "train")


@given(
    pixels=arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9))),
    size=st.tuples(st.integers(1, 130), st.integers(1, 130)),
    look=st.sampled_from(
        [
            Preparation.like_mnist(),
            Preparation.like_mnist((16, 9)),
            Preparation((5, 7), False, "dark"),
        ]
    ),
)
def test_any_picture_is_prepared_or_refused(pixels, size, look):
    Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST).save("any.png")
    with suppress(DataError):
        image = prepare(Path("any.png"), look)
        assert (image.shape, image.dtype) == (look.shape, np.uint8)
