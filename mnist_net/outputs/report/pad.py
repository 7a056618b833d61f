"""What the drawing pad needs to run a model in the page: its weights, packed small."""

import base64
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...classifier import Classifier
from ...data.dataset import Dataset
from ...functions import Floats
from ...pictures import MIN_CONFIDENCE

PAD_ACTIVATIONS = ("sigmoid", "relu")  # those that assets/network.js has
EXAMPLES = 20
MOST_PLAIN_WEIGHTS = 830_000  # 2.2 MB of the page
RANK_TOLERANCE = 1e-6  # singular values below this share of the largest are rounding error
LARGEST_INT16 = np.iinfo(np.int16).max


def pad_data(model: Classifier, data: Dataset) -> dict[str, Any]:
    W1, b1, W2, b2 = (model.net.params[name] for name in ("W1", "b1", "W2", "b2"))
    rows = np.random.default_rng(0).permutation(len(data))[:EXAMPLES]
    return {
        **asdict(model.preparation),
        "activation": model.net.activation,
        "classes": model.classes,
        "digits": set(model.classes) <= set("0123456789"),
        "rejects": model.rejects,
        "minConfidence": MIN_CONFIDENCE,
        "layers": [
            {"factors": [_packed(factor) for factor in _factors(W)], "bias": b.tolist()}
            for W, b in ((W1, b1), (W2, b2))
        ],
        "examples": [[_base64(data.images[row]), int(data.labels[row])] for row in rows],
    }


def _factors(W: Floats) -> list[Floats]:
    """Matrices whose product is W. A layer that was trained on a basis is two thin ones."""
    if W.size <= MOST_PLAIN_WEIGHTS:
        return [W]
    U, s, Vt = np.linalg.svd(W, full_matrices=False)
    rank = np.count_nonzero(s >= RANK_TOLERANCE * s[0])
    return [U[:, :rank] * s[:rank], Vt[:rank]] if rank * sum(W.shape) < W.size else [W]


def _packed(W: Floats) -> dict[str, Any]:
    """16-bit integers, with a scale for each row."""
    scales = np.maximum(np.abs(W).max(axis=1) / LARGEST_INT16, np.finfo(np.float32).tiny)
    values = np.rint(W / scales[:, None]).astype("<i2")
    return {"scales": _base64(scales.astype("<f4")), "values": _base64(values)}


def _base64(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()
