"""The one source of batches. A second thread makes the next chunk while the last is in use."""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import numpy as np

from ..functions import Floats
from .chunks import Chunk, ChunkMaker
from .cores import one_blas_thread

LARGE_PRODUCT = 50_000_000  # multiplications; from here a lone network's step gains from BLAS


class Batches:
    """Hands the same batches, in an order that timing cannot change, to every member's thread."""

    def __init__(self, maker: ChunkMaker, on_fed: Callable[[int], object] | None = None) -> None:
        self.maker = maker
        self.on_fed = on_fed  # hears the size of each chunk
        self.chunk: Chunk | None = None

    @contextmanager
    def shared(self, members: int) -> Iterator[list["Feed"]]:
        """A feed for each member. None starts a chunk until all have finished the last."""
        recipe = self.maker.recipe
        product = recipe.batch_size * self.maker.width * recipe.hidden
        all_cores = members == 1 and not recipe.basis and product >= LARGE_PRODUCT
        self.barrier = threading.Barrier(members, action=self._advance)
        self.chunks = self.maker.chunks()
        with nullcontext() if all_cores else one_blas_thread(), ThreadPoolExecutor(1) as self.ahead:
            self.pending = self.ahead.submit(self._make_next, None)
            yield [Feed(self, leads=member == 0) for member in range(members)]

    def next_chunk(self) -> Chunk:
        self.barrier.wait()
        assert self.chunk
        return self.chunk

    def stop(self) -> None:
        self.barrier.abort()

    def _advance(self) -> None:
        finished, self.chunk = self.chunk, self.pending.result()
        self.pending = self.ahead.submit(self._make_next, finished)

    def _make_next(self, finished: Chunk | None) -> Chunk | None:
        with np.errstate(all="ignore"):  # a diverged network's outputs are not numbers
            if finished:
                self.maker.sampler.observe(finished.rows, finished.outputs)
            return next(self.chunks, None)


class Feed:
    """One member's view of the batches."""

    def __init__(self, source: Batches, leads: bool) -> None:
        self.source = source
        self.leads = leads  # one member's outputs are enough to tell which samples are hard
        self.size = source.maker.recipe.batch_size
        self.per_epoch = math.ceil(source.maker.epoch_size / self.size)

    def epoch(self) -> Iterator[tuple[Floats, Floats]]:
        """The next epoch's batches: inputs, (n, D), and target rows, (n, K)."""
        fed = 0
        while fed < self.source.maker.epoch_size:
            chunk = self.source.next_chunk()
            for start in range(0, len(chunk.rows), self.size):
                batch = slice(start, start + self.size)
                self.outputs = chunk.outputs[batch]
                yield chunk.inputs[batch], chunk.targets[batch]
            fed += len(chunk.rows)
            if self.leads and self.source.on_fed:
                self.source.on_fed(len(chunk.rows))

    def observe(self, y: Floats) -> None:
        """Note the network's outputs for the last batch."""
        if self.leads:
            self.outputs[:] = y
