"""Reading pictures, with default models, beside RapidOCR."""

import csv
import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from pathlib import Path
from statistics import mean, median

import numpy as np
from PIL import Image

import make_pages
import make_photos
import mnist_net
from mnist_net.data.readers.folders import pictures_in
from mnist_net.outputs.answers import Answer, read, read_inputs
from mnist_net.pictures import MIN_CONFIDENCE

from .measure import Run, command, median_seconds, print_table, process, seconds, spread

ROOT = Path(__file__).resolve().parents[2]
PEER = ROOT / ".venv-peers/bin/python", ROOT / "scripts/peers/with_rapidocr.py"
PHOTOS, PAGES, TOUCHING, OWN, SMALL = 300, 90, 30, 2000, 5000
PEER_SAMPLE = 30  # pages; RapidOCR's detector is slow
PHONE = 4000, 3000

Texts = dict[Path, str | None]  # what each picture says; None if it holds no digit


def labelled(runs: int, paths: Sequence[Path]) -> None:
    """Each path is a folder with a subfolder for each digit, a folder of pictures that hold no
    digit, or a CSV with the columns `file` and `text`, in which `|` ends a line."""
    sets = {path.name: _texts(path) for path in paths}
    digits = [each for each in sets.values() if all(len(text or "") == 1 for text in each.values())]
    if len(digits) > 1:
        sets["All single digits"] = {path: text for each in digits for path, text in each.items()}
    _score(sets, runs)


def photos(runs: int) -> None:
    """Pictures made from MNIST's test digits."""
    data, rng = mnist_net.load_dataset().test, np.random.default_rng(0)
    sets: dict[str, Texts] = {"MNIST's own pictures": {}, "Photos of one digit": {}}
    for place, row in enumerate(rng.permutation(len(data))[:OWN]):
        own, photo = Path(f"own-{row}.png"), Path(f"photo-{row}.jpg")
        Image.fromarray(data.images[row]).save(own)
        sets["MNIST's own pictures"][own] = str(data.labels[row])
        if place < PHOTOS:
            quality = int(rng.integers(45, 93))
            make_photos.photograph(data.images[row], rng).save(photo, quality=quality)
            sets["Photos of one digit"][photo] = str(data.labels[row])
    write = partial(make_pages.write_pages, hand=make_pages.hand_of(data, rng), rng=rng)
    apart = [kind for kind in make_pages.KINDS if kind != "touching"]
    sets["Pages, separate digits"] = _texts(write(Path("apart"), PAGES, apart))
    sets["Pages, touching digits"] = _texts(write(Path("touching"), TOUCHING, ["touching"]))
    _score(sets, runs)


def speed(runs: int) -> None:
    data, rng, model = mnist_net.load_dataset().test, np.random.default_rng(0), _model(0)
    mnist_net.save(model, "model.npz")
    Path("small").mkdir()
    for row, image in enumerate(data.images[:SMALL]):
        # Off-centre and dark on light, so that each needs the whole preparation.
        Image.fromarray(255 - np.roll(image, 2, axis=1)).save(f"small/{row}.png")
    small = seconds([command("predict", "--model", "model.npz", "small") for _ in range(runs)])
    print(f"`mnist-predict`, {SMALL:,} small pictures: {SMALL / small:,.0f} a second\n")

    text = "\n".join(" ".join(map(str, row)) for row in rng.integers(10**5, 10**6, (10, 2)))
    page = make_pages.page(text, "ruled", make_pages.hand_of(data, rng), rng, height=120)
    page.resize(PHONE).convert("RGB").save("page.jpg", quality=90)
    ours = median_seconds({"": partial(read, model, "page.jpg")}, runs + 1)[""]
    whole = seconds([command("predict", "--model", "model.npz", "page.jpg") for _ in range(runs)])
    rows = [["mnist-net", f"{ours:.2f}", f"{whole:.2f}"]]
    if PEER[0].exists():
        theirs = median(
            each["seconds"] for each in _peer([Path("page.jpg")] * (runs + 1), True).result
        )
        whole = seconds([_peer([Path("page.jpg")], True) for _ in range(runs)])
        rows.append(["RapidOCR", f"{theirs:.2f}", f"{whole:.2f}"])
    print_table(
        ["A 12-megapixel page of 120 digits", "Seconds, once loaded", "Whole process"], rows
    )


@cache
def _model(seed: int) -> mnist_net.Classifier:
    return mnist_net.train(mnist_net.load_dataset(), seed=seed)


def _texts(path: Path) -> Texts:
    if path.is_dir():
        classes = ((each, each.parent.name) for each in pictures_in(path))
        return {each: name if re.fullmatch(r"\d", name) else None for each, name in classes}
    folder = path.with_suffix("") if path.with_suffix("").is_dir() else path.parent
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {
            folder / row["file"]: row["text"].replace("|", "\n") for row in csv.DictReader(file)
        }


def _score(sets: Mapping[str, Texts], runs: int) -> None:
    paths = list({path: None for texts in sets.values() for path in texts})
    answers = []
    for seed in range(runs):
        inputs = read_inputs(_model(seed), paths, False, MIN_CONFIDENCE)
        answers.append({path: found for path, found, _ in inputs if isinstance(found, Answer)})
    print_table(
        [
            "Pictures",
            "Count",
            "Right",
            "Digits right",
            "Sure",
            "Wrong yet sure",
            "Of those, misshapen",
            "RapidOCR",
        ],
        (
            [name, len(texts), *_figures(texts, answers), _peer_right(texts)]
            for name, texts in sets.items()
        ),
    )
    print("Misshapen: a digit, sign or space was dropped or invented. Counts are means.")


def _figures(texts: Texts, answers: Sequence[Mapping[Path, Answer]]) -> list[str]:
    runs = [[(found[path], text) for path, text in texts.items()] for found in answers]
    wrong = [[(a.label, text) for a, text in run if a.sure and a.label != text] for run in runs]
    sure = [sum(answer.sure for answer, _ in run) for run in runs]
    cells = [
        spread([count / len(texts) for count in sure]),
        f"{mean(map(len, wrong)):.1f} ({sum(map(len, wrong)) / max(sum(sure), 1):.1%} of the sure)",
    ]
    if not any(texts.values()):
        return ["", "", *cells, ""]
    right = [mean(answer.label == text for answer, text in run) for run in runs]
    total = sum(len(_digits(text)) for text in texts.values())
    digits = [1 - sum(_edits(a.label, text) for a, text in run) / total for run in runs]
    misshapen = mean(sum(_shape(label) != _shape(text) for label, text in run) for run in wrong)
    return [spread(right), f"{mean(digits):.1%}", *cells, f"{misshapen:.1f}"]


def _digits(text: str | None) -> str:
    return re.sub(r"\D", "", text or "")


def _shape(text: str | None) -> str:
    return re.sub(r"\d", "0", text or "")


def _edits(label: str | None, text: str | None) -> int:
    """Digits that are wrong, dropped or invented."""
    changes = SequenceMatcher(None, _digits(label), _digits(text), False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal")


def _peer_right(texts: Texts) -> str:
    """Spaces aside. A text is tried with and without the detector, and the better share counts."""
    if not (PEER[0].exists() and any(texts.values())):
        return ""
    single = all(len(text or "") == 1 for text in texts.values())
    paths = list(texts)[:: len(texts) // (PEER_SAMPLE * (10 if single else 1)) or 1]
    truth = ["".join((texts[path] or "").split()) for path in paths]
    shares = (
        mean(a["text"] == text for a, text in zip(_peer(paths, detect).result, truth, strict=True))
        for detect in ([False] if single else [False, True])
    )
    return f"{max(shares):.1%}" + (f" of {len(paths)}" if len(paths) < len(texts) else "")


def _peer(paths: Sequence[Path], detect: bool) -> Run:
    Path("paths.txt").write_text("\n".join(map(str, paths)), "utf-8")
    return process(*PEER, "paths.txt", *["--detect"] * detect)
