"""The JAX peer: all the steps of an epoch run in one jitted scan."""

import time
from typing import Any

import jax
import jax.numpy as jnp
import job
import numpy as np

args = job.arguments()
rng = np.random.default_rng(args.seed)
activation = jax.nn.sigmoid if args.plain else jax.nn.relu


def logits(params: Any, x: Any) -> Any:
    w1, b1, w2, b2 = params
    return activation(x @ w1 + b1) @ w2 + b2


def loss(params: Any, x: Any, t: Any) -> Any:
    return -(jax.nn.log_softmax(logits(params, x)) * jax.nn.one_hot(t, 10)).sum() / len(t)


def scale(pixels: Any) -> Any:
    # Scaling each batch inside the compiled step beats keeping a float copy of the set.
    return pixels / np.float32(255) if args.plain else (pixels - job.MEAN) / job.STD


def epoch(state: Any, pixels: Any, labels: Any, batches: Any, rates: Any) -> Any:
    def step(state: Any, inputs: Any) -> Any:
        (params, velocity), (rows, rate) = state, inputs
        change = jax.grad(loss)(params, scale(pixels[rows]), labels[rows])
        if not args.plain:
            change = velocity = [0.9 * v + g for v, g in zip(velocity, change, strict=True)]
        return ([p - rate * c for p, c in zip(params, change, strict=True)], velocity), None

    return jax.lax.scan(step, state, (batches, rates))[0]


compiled_epoch = jax.jit(epoch)
pixels, labels = jax.device_put(job.read(args.folder, "train"))
params = [
    array.astype(np.float32)
    for inputs, outputs in ((784, args.hidden), (args.hidden, 10))
    for array in (rng.uniform(-1, 1, (inputs, outputs)) / inputs**0.5, np.zeros(outputs))
]
state = jax.device_put((params, [np.zeros_like(p) for p in params]))
steps = len(labels) // args.batch_size
seconds = []
for rates in job.rates(args, steps * args.epochs).reshape(args.epochs, steps):
    start = time.perf_counter()
    batches = rng.permutation(len(labels))[: steps * args.batch_size].reshape(steps, -1)
    state = jax.block_until_ready(compiled_epoch(state, pixels, labels, batches, rates))
    seconds.append(time.perf_counter() - start)

pixels, labels = job.read(args.folder, "t10k")
predicted = jax.jit(lambda p, x: jnp.argmax(logits(p, scale(x)), axis=1))(state[0], pixels)
job.report(float(np.mean(np.asarray(predicted) == labels)), seconds)
