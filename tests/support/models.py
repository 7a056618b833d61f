"""Model files of released formats, and changed copies of them."""

import io
import json

import numpy as np

import mnist_net
from support import ROOT

FIXTURES = ROOT / "tests/fixtures"
FORMAT_1 = FIXTURES / "format-1.npz"
FORMAT_2 = FIXTURES / "format-2.npz"


def altered(meta=(), start=FORMAT_1, **arrays):
    with np.load(start) as file:
        content = dict(file)
    content["meta"] = json.dumps(json.loads(str(content["meta"])) | dict(meta))
    buffer = io.BytesIO()
    np.savez(buffer, **{k: v for k, v in (content | arrays).items() if v is not None})
    return buffer.getvalue()


def small_model(data, **settings):
    return mnist_net.train(data, "fast", **({"hidden": 32, "epochs": 4} | settings))
