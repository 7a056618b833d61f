"""The names that `import mnist_net` offers. docs/python.md describes them."""

from .classifier import Classifier, evaluate
from .data.dataset import Dataset
from .data.load import load_data
from .data.named.load import load_dataset
from .data.splits import Splits
from .errors import MnistNetError
from .fit import train
from .model import TwoLayerNet
from .outputs.model_file import load, save

__all__ = [
    "Classifier",
    "Dataset",
    "MnistNetError",
    "Splits",
    "TwoLayerNet",
    "evaluate",
    "load",
    "load_data",
    "load_dataset",
    "save",
    "train",
]
