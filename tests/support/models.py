"""Model files of released formats, and changed copies of them."""

import io
import json

import numpy as np

from support import ROOT

FORMAT_1 = ROOT / "tests/fixtures/format-1.npz"


def altered(meta=(), **arrays):
    with np.load(FORMAT_1) as file:
        content = dict(file)
    content["meta"] = json.dumps(json.loads(str(content["meta"])) | dict(meta))
    buffer = io.BytesIO()
    np.savez(buffer, **{k: v for k, v in (content | arrays).items() if v is not None})
    return buffer.getvalue()
