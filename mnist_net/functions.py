"""The formulas, each beside its derivative. docs/mathematics.md derives them.

Shapes: n samples, K classes. No function changes its arguments.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]


def sigmoid(x: ArrayLike) -> Floats:
    """1 / (1 + e^-x), elementwise."""
    x = _floats(x)
    with np.errstate(over="ignore", under="ignore"):  # 1 / infinity is the right answer: 0
        z: Floats = 1 / (1 + np.exp(-x))
    return z


def sigmoid_grad(z: ArrayLike) -> Floats:
    """z (1 - z), where z is the sigmoid's *output*."""
    z = _floats(z)
    with np.errstate(over="ignore", under="ignore"):
        return z * (1 - z)


def relu(x: ArrayLike) -> Floats:
    """max(0, x), elementwise."""
    return np.maximum(_floats(x), 0)


def relu_grad(x: ArrayLike) -> Floats:
    """1 where the ReLU's input x is positive, else 0."""
    x = _floats(x)
    return (x > 0).astype(x.dtype)


def softmax(x: ArrayLike) -> Floats:
    """e^x / sum(e^x) along each row of a (K,) or (n, K) array."""
    x = _floats(x, order="F")  # NumPy reduces short rows much faster in this layout
    with np.errstate(under="ignore"):
        s: Floats = np.exp(x - x.max(axis=-1, keepdims=True))  # the shift prevents overflow
        s /= s.sum(axis=-1, keepdims=True)
    return s


def softmax_jacobian(s: ArrayLike) -> Floats:
    """J[i, j] = s_i (1{i=j} - s_j), where s is softmax's *output*: (K, K) or (n, K, K)."""
    s = _floats(s)
    identity = np.eye(s.shape[-1], dtype=s.dtype)
    with np.errstate(over="ignore", under="ignore"):
        return s[..., :, None] * (identity - s[..., None, :])


def cross_entropy_error(y: ArrayLike, t: ArrayLike, eps: float = 1e-7) -> float:
    """The mean over rows of -sum(t log(y + eps)). `t` holds labels or target rows."""
    y = _floats(y)
    t = target_rows(t, y)
    wanted = t > 0  # 0 log 0 counts as 0
    with np.errstate(divide="ignore", invalid="ignore"):
        total = -np.sum(t[wanted] * np.log(y[wanted] + eps), dtype=np.float64)
    return float(total) / _row_count(y)


def softmax_cross_entropy_grad(y: ArrayLike, t: ArrayLike) -> Floats:
    """(y - t) / n: the gradient of the mean loss with respect to softmax's *input*."""
    y = _floats(y)
    return (y - target_rows(t, y)) / _row_count(y)


def target_rows(t: ArrayLike, y: Floats) -> Floats:
    """`t` as rows shaped like `y`. Only its shape says whether it holds labels or rows."""
    t = np.asarray(t)
    if y.ndim not in (1, 2) or y.size == 0:
        raise ValueError(f"y must have shape (K,) or (n, K), not {y.shape}")
    n, classes = _row_count(y), y.shape[-1]
    if t.shape in ((n,), (n, 1)) or (t.ndim == 0 and n == 1):
        return one_hot(t.reshape(n), classes, y.dtype).reshape(y.shape)
    if t.shape not in (y.shape, (n, classes)):
        raise ValueError(f"t has shape {t.shape}: expected {n} labels or rows of shape {y.shape}")
    if not abs(t.sum() - n) < 0.01 * n:
        raise ValueError(f"t has shape {t.shape}, so it holds target rows, which must sum to 1")
    return t.astype(y.dtype, copy=False).reshape(y.shape)


def one_hot(labels: NDArray[Any], classes: int, dtype: Any = np.float32) -> Floats:
    """(n,) labels to (n, K) rows, with a 1 in each label's column."""
    numeric = labels.dtype.kind in "biuf"
    if not (numeric and np.all((labels >= 0) & (labels < classes) & (labels == labels.round()))):
        raise ValueError(f"labels must be whole numbers from 0 to {classes - 1}")
    rows: Floats = np.zeros((len(labels), classes), dtype)
    rows[np.arange(len(labels)), labels.astype(np.intp)] = 1
    return rows


def _row_count(y: Floats) -> int:
    return len(y) if y.ndim == 2 else 1


def _floats(x: ArrayLike, order: Any = None) -> Floats:
    """Floats keep their precision; anything else becomes float64."""
    x = np.asarray(x, order=order)
    return x if x.dtype.kind == "f" else x.astype(np.float64)
