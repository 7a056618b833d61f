"""mnist-gradcheck"""

import click

from ..training.adapting import check_activation
from ..training.gradcheck import TOLERANCE, gradient_errors
from .console import say, say_json, table


def run(activation: str, as_json: bool) -> None:
    check_activation(activation)
    errors = gradient_errors(activation=activation)
    verdicts = {name: "ok" if error < TOLERANCE else "MISMATCH" for name, error in errors.items()}
    passed = "MISMATCH" not in verdicts.values()
    if as_json:
        finite = {name: error if error < float("inf") else None for name, error in errors.items()}
        say_json(
            {"activation": activation, "tolerance": TOLERANCE, "errors": finite, "passed": passed}
        )
    else:
        titles = {name: f"{name}: backprop against central differences" for name in errors}
        titles["jacobian"] = "softmax Jacobian route against s - y"
        rows = [[titles[name], f"{error:.1e}", verdicts[name]] for name, error in errors.items()]
        say(table([[f"{activation} network", "relative error", ""], *rows], left=(0, 2)))
    if not passed:
        raise click.ClickException(f"A gradient is off by more than {TOLERANCE:g}.")
