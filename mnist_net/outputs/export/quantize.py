"""The network in integers, and the reference that the int8 C must match bit for bit.

    a1     = b1 + pixels W1                                    int32, from int8 weights
    level  = clamp((a1 * multiplier + offset) >> SHIFT, 0, top)     the product in int64
    z1     = table[level] for the sigmoid, or level for ReLU
    logits = b2 + z1 W2                                        int32, from int8 weights

Each hidden unit has its own scale, which its multiplier undoes. The sizes of `top` and the biases
are chosen so that no sum can overflow for any input, and `_check_range` proves it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.pixels import Pixels
from ...errors import MnistNetError
from ...functions import Floats, sigmoid
from ...model import PARAM_NAMES, TwoLayerNet
from ...training.inputs import in_blocks
from .activations import IN_C, activation_among

Integers = NDArray[np.int64]

INT32_MAX = 2**31 - 1
SHIFT = 30
TABLE_SIZE, TABLE_REACH = 1024, 8.0  # the table spans a1 from -8 to 8
KNOT_STEP = 8  # the C stores every eighth entry; those between lie on straight lines


@dataclass(frozen=True)
class IntegerNet:
    W1: Integers  # (D, H) within int8
    b1: Integers  # (H,)
    multiplier: Integers  # (H,)
    offset: int
    top: int
    table: Integers | None  # (top + 2,) within uint16; the last is only a knot
    W2: Integers  # (H, K) within int8
    b2: Integers  # (K,)
    logit_scale: float  # logits * logit_scale approximates the float network's

    def layers(self, images: Pixels) -> tuple[Integers, Integers]:
        """The hidden activations and the logits."""
        W1, W2 = self._as_floats
        pixels = images.reshape(len(images), -1)
        used = pixels.any(axis=0)  # a quarter of MNIST's are 0 all through a block
        level = (pixels[:, used].astype(W1.dtype) @ W1[used]).astype(np.int64)
        level *= self.multiplier
        level += self.b1 * self.multiplier + self.offset
        level >>= SHIFT
        level.clip(0, self.top, out=level)
        z1 = level if self.table is None else self.table[level]
        return z1, self.b2 + (z1.astype(W2.dtype) @ W2).astype(np.int64)

    @cached_property
    def _as_floats(self) -> tuple[Floats, Floats]:
        """NumPy multiplies floats far faster, and sums to 2**24 or 2**53 are exact in them."""
        largest = 255 * max(np.maximum(sign * self.W1, 0).sum(axis=0).max() for sign in (1, -1))
        return self.W1.astype("f4" if largest <= 2**24 else "f8"), self.W2.astype("f8")

    def predict(self, images: Pixels) -> NDArray[np.intp]:
        return in_blocks(lambda block: self.layers(block)[1].argmax(axis=1), images, len(self.b1))


def quantize(net: TwoLayerNet) -> IntegerNet:
    """Needs no data: every scale comes from the weights' own worst case."""
    W1, b1, W2, b2 = (net.params[name].astype(np.float64) for name in PARAM_NAMES)
    # The floor keeps a large bias within int32 where a unit's weights are all but zero.
    step1 = np.maximum(np.abs(W1).max(axis=0) / 127, np.maximum(np.abs(b1) / 2**20, 1e-20))
    q1, c1 = _rounded(W1 / step1), np.rint(b1 * 255 / step1)
    a1_step = step1 / 255  # what one unit of the integer a1 is worth
    most = min(2**16 - 1, INT32_MAX // 2 // (127 * len(W2)))  # the largest z1 that is safe

    if activation_among(IN_C, net, "C") == "sigmoid":
        top, level_step = TABLE_SIZE - 1, np.full(len(b1), 2 * TABLE_REACH / TABLE_SIZE)
        offset, z1_step = (TABLE_SIZE // 2) << SHIFT, np.full(len(b1), 1 / most)
        levels = np.arange(TABLE_SIZE + 1)
        knots = levels[::KNOT_STEP]
        heights = np.rint(sigmoid((knots + 0.5 - TABLE_SIZE / 2) * level_step[0]) * most)
        table = np.interp(levels, knots, heights).astype(np.int64)
    else:
        highest = (np.maximum(q1, 0).sum(axis=0) * 255 + c1).clip(0) * a1_step
        # Each unit's step is set so that its largest outgoing weight uses all of int8.
        reach = np.maximum(np.abs(W2).max(axis=1), 1e-20)
        level_step = z1_step = max(float((highest * reach).max()) / most, 1e-30) / reach
        top, offset, table = most, 1 << (SHIFT - 1), None
    multiplier = np.rint(a1_step / level_step * 2**SHIFT).clip(0, INT32_MAX)

    W2 = W2 * z1_step[:, None]
    step2 = max(float(np.abs(W2).max()) / 127, float(np.abs(b2).max()) / 2**29, 1e-38)
    q2, c2 = np.rint(W2 / step2), np.rint(b2 / step2)
    q1, c1, multiplier, q2, c2 = (array.astype(np.int64) for array in (q1, c1, multiplier, q2, c2))
    _check_range(q1, c1, 255)
    _check_range(q2, c2, most)
    return IntegerNet(q1, c1, multiplier, offset, top, table, q2, c2, step2)


def _rounded(weights: NDArray[Any]) -> NDArray[Any]:
    """Each rounding error is carried to the next pixel, where it cancels.

    Neighbouring pixels are usually alike, so what matters is the sum of their weights.
    """
    return np.asarray(np.diff(np.rint(weights.cumsum(axis=0)), axis=0, prepend=0).clip(-127, 127))


def _check_range(weights: Integers, bias: Integers, largest_input: int) -> None:
    if (np.abs(weights).sum(axis=0) * largest_input + np.abs(bias)).max() > INT32_MAX:
        raise MnistNetError("This model's sums could overflow 32 bits. Export it as --format c.")
