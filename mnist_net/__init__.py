"""A two-layer classifier in NumPy.

import mnist_net
data = mnist_net.load_dataset("mnist")
model = mnist_net.train(data, "fast")
print(mnist_net.evaluate(model, data.test).accuracy)
mnist_net.save(model, "digits.npz")
"""

import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

# api.py lists the names. It is loaded on first use, so that `--help` does not wait for NumPy.
if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name.isidentifier() and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        api = import_module(f"{__name__}.api")
        if name not in [*api.__all__, "__all__"]:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")


# Some builds of NumPy warn falsely in matrix products on Apple's M4. Results are checked instead.
warnings.filterwarnings("ignore", ".* encountered in matmul", RuntimeWarning, r"mnist_net\.")

__version__ = "0.2.0"
