"""A two-layer classifier in NumPy.

import mnist_net
data = mnist_net.load_dataset("mnist")
model = mnist_net.train(data, "fast")
print(mnist_net.evaluate(model, data.test).accuracy)
mnist_net.save(model, "digits.npz")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import MnistNetError as MnistNetError
from .version import __version__ as __version__

if TYPE_CHECKING:
    from .checkpoint import load as load
    from .checkpoint import save as save
    from .classifier import Classifier as Classifier
    from .classifier import evaluate as evaluate
    from .classifier import train as train
    from .datasets.dataset import Dataset as Dataset
    from .datasets.named import load_dataset as load_dataset
    from .datasets.sources import load_data as load_data
    from .datasets.splits import Splits as Splits
    from .model import TwoLayerNet as TwoLayerNet

# Loaded on first use, so that `--help` does not wait for NumPy.
_MODULES = {
    "load": ".checkpoint",
    "save": ".checkpoint",
    "Classifier": ".classifier",
    "evaluate": ".classifier",
    "train": ".classifier",
    "Dataset": ".datasets.dataset",
    "load_dataset": ".datasets.named",
    "load_data": ".datasets.sources",
    "Splits": ".datasets.splits",
    "TwoLayerNet": ".model",
}
__all__ = ["MnistNetError", *_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
