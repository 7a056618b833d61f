"""The examples in the README and docs run as written, page by page."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mnist_net.cli import commands
from support import ROOT, csv_rows, csv_text, run, write
from support.drawings import drawing, saved

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_NETWORK = re.compile(r"mnist-download|--dataset (fashion|kmnist)")


@pytest.fixture
def examples(few, model_path):
    """The files that the examples speak of."""
    for path in ("models/model-001.npz", "digits.npz"):
        write(path, model_path.read_bytes())
    for path in ("digit.jpg", "photos/7/a.png"):
        saved(drawing("7"), path)
    write("train.csv", csv_text(csv_rows(few.test.images, few.test.labels)))
    write("test.csv", csv_text(few.train.images[:20].reshape(20, -1)))
    Path("scripts").symlink_to(ROOT / "scripts")


def run_line(line):
    program, *args = shlex.split(line, comments=True)
    if NEEDS_NETWORK.search(line):
        getattr(commands, program.removeprefix("mnist-")).make_context("", args)
    elif program.startswith("mnist-"):
        run(program.removeprefix("mnist-"), *args)
    elif program == "make":  # .ci/run runs train, eval and test for real
        if shutil.which("make"):
            subprocess.run(["make", "--dry-run", "-C", ROOT, *args], check=True)
    elif program == "pip":
        extras = re.findall(r"^(\w+) = \[", (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
        assert set(re.findall(r"\w+", args[-1])) <= set(extras)
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run([program, *args], check=True, env=os.environ | {"PATH": path})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, examples):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]

    if "\ncc " in text and not shutil.which("cc"):
        pytest.skip("no C compiler on PATH")
    for kind, code in BLOCK.findall(text):
        if kind == "python":
            exec(code, {})
        for line in code.splitlines():
            if kind == "sh" or (kind == "console" and line.startswith("$ ")):
                run_line(line.removeprefix("$ "))
