"""The names that `import mnist_net` offers. docs/python.md describes them."""

from .classifier import Classifier, evaluate
from .data.dataset import Dataset
from .data.load import load_data
from .data.named.load import load_dataset
from .data.splits import Splits
from .errors import Interrupted, MnistNetError
from .fitting.train import adapt, train
from .model import TwoLayerNet
from .outputs.answers import read
from .outputs.model_file import load, save
from .outputs.report import plot_curves
from .training.gradcheck import gradient_errors

__all__ = [
    "Classifier",
    "Dataset",
    "Interrupted",
    "MnistNetError",
    "Splits",
    "TwoLayerNet",
    "adapt",
    "evaluate",
    "gradient_errors",
    "load",
    "load_data",
    "load_dataset",
    "plot_curves",
    "read",
    "save",
    "train",
]
