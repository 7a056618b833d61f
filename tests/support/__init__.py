"""Helpers that build test inputs and run the commands."""

import gzip
import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from mnist_net.cli import commands

ROOT = Path(__file__).parents[2]
IDX_TYPES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
QUICK = ("--preset", "fast", "--hidden", 32, "--epochs", 4)


def run(name, *args, status=0):
    """Run a command in this process. Anything but a clean exit with `status` fails the test."""
    main = getattr(commands, "evaluate" if name == "eval" else name)
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_json(name, *args, status=0):
    return json.loads(run(name, *args, "--json", status=status).stdout)


def command_line(name, *args):
    return [str(Path(sys.executable).with_name(f"mnist-{name}")), *map(str, args)]


def spawn(name, *args, **options):
    """Start the installed command as a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command_line(name, *args), **(pipes | options))


def idx_header(kind, shape):
    return struct.pack(f">HBB{len(shape)}I", 0, IDX_TYPES[kind], len(shape), *shape)


def idx_bytes(array):
    kind = array.dtype.str[1:]
    return idx_header(kind, array.shape) + array.astype(f">{kind}").tobytes()


def write(path, content, packed=None):
    """Write bytes or text, gzipped if the name or `packed` says so."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content.encode() if isinstance(content, str) else content
    packed = path.suffix == ".gz" if packed is None else packed
    path.write_bytes(gzip.compress(content, 1) if packed else content)
    return path


def write_npz(path, train, test):
    np.savez(
        path, x_train=train.images, y_train=train.labels, x_test=test.images, y_test=test.labels
    )
    return path


def csv_text(rows, separator=",", ending="\n"):
    return "".join(separator.join(map(str, row)) + ending for row in rows)


def csv_rows(images, labels):
    flat = images.reshape(len(images), -1).tolist()
    return [[label, *row] for label, row in zip(labels, flat, strict=True)]


def names_of(data):
    return [data.classes[label] for label in data.labels]


def same_weights(a, b):
    return all(np.array_equal(a.net.params[name], b.net.params[name]) for name in a.net.params)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
