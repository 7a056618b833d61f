"""The warps against SciPy, which shares no code with them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from mnist_net.training.basis import fit_basis
from mnist_net.training.chunks import ChunkMaker
from mnist_net.training.inputs import as_inputs
from mnist_net.training.warps import random_warps


def by_scipy(warp):
    """The matrix M: blur with the pen, and interpolate at the places that the pixels move to."""
    corners = np.unravel_index(warp.neighbours, warp.shape)
    places = [(axis * warp.weights).sum(axis=1).reshape(warp.shape) for axis in corners]
    same, down, across = warp.pen
    pen = [[0, down, 0], [across, same, across], [0, down, 0]]
    dots = np.eye(len(warp.weights)).reshape(-1, *warp.shape)
    inked = (ndimage.convolve(dot, pen, mode="constant") for dot in dots)
    moved = (ndimage.map_coordinates(each, places, order=1, mode="nearest") for each in inked)
    return np.array([each.ravel() for each in moved]).T


@pytest.mark.parametrize("columns", [slice(28), slice(9, 20)])  # the latter has ink at its edges
def test_with_and_without_a_basis_an_image_gets_the_same_warp(few, columns):
    rng = np.random.default_rng(0)
    images = few.train.images[:300, :, columns]
    x = as_inputs(images)
    basis = fit_basis(x, 30, 0.2, rng)
    maker = ChunkMaker([images], as_inputs, 10, None, basis, None, rng)
    for warp in random_warps(3, images.shape[1:], 1.0, 0.3, rng):
        moved = x @ by_scipy(warp)
        assert np.abs(moved - x).max() > 0.3
        assert_allclose(warp.move(x), moved, atol=1e-4)
        assert_allclose(maker.features(images, warp), basis.project(moved), atol=1e-3)


def test_the_pen_does_not_bleed_from_one_row_into_the_next():
    (warp,) = random_warps(1, (5, 7), 0.0, 0.4, np.random.default_rng(0))
    dot = np.zeros((5, 7), np.float32)
    dot[2, 6] = 1
    inked = warp.move(dot.reshape(1, -1)).reshape(5, 7)
    assert np.argwhere(inked).tolist() == [[1, 6], [2, 5], [2, 6], [3, 6]]


def test_a_warp_of_no_strength_changes_nothing():
    (warp,) = random_warps(1, (5, 7), 0.0, 0.0, np.random.default_rng(0))
    assert_allclose(warp.move(np.eye(35, dtype=np.float32)), np.eye(35))
