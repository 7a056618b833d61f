"""mnist-gradcheck"""

import click

from . import options
from .console import say, say_json, table


@options.command("mnist-gradcheck")
@click.option(
    "--activation",
    type=options.ACTIVATION,
    default="sigmoid",
    show_default=True,
    help="The hidden units' function.",
)
@options.as_json
def main(activation: str, as_json: bool) -> None:
    """Check backpropagation against central differences, on a small random network.

    Also checks that the chain rule through the softmax Jacobian gives s - y. Exits with 1 on a
    mismatch.
    """
    from ..gradcheck import TOLERANCE, gradient_errors

    errors = gradient_errors(activation)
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
