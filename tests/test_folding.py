"""The basis and the warps are shortcuts. Each must equal the long way round."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mnist_net import TwoLayerNet
from mnist_net.basis import fit_basis
from mnist_net.batches import warped
from mnist_net.datasets.dataset import as_inputs
from mnist_net.distort import random_warps


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def as_matrix(warp):
    pixels = len(warp.weights)
    matrix = np.zeros((pixels, pixels))
    for pixel in range(pixels):
        for neighbour, weight in zip(warp.neighbours[pixel], warp.weights[pixel], strict=True):
            matrix[pixel, neighbour] += weight
    pen = (1 - sum(warp.bleed)) * np.eye(pixels)
    for share, step in zip(warp.bleed, (warp.width, 1), strict=True):
        pen += 0.75 * share * (np.eye(pixels, k=step) + np.eye(pixels, k=-step))
    return pen @ matrix


@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_the_folded_network_equals_projecting_first(few, rng, activation):
    x = as_inputs(few.train.images)
    basis = fit_basis(x, 30, 0.2, rng)
    net = TwoLayerNet(30, 17, 10, 0.5, activation, rng)
    directly = net.forward((x - x.mean(axis=0)) @ basis.P)
    assert_allclose(basis.fold(net).forward(x), directly, atol=1e-4)


def test_the_basis_holds_the_principal_components(few, rng):
    x = as_inputs(few.train.images)
    basis = fit_basis(x, 30, 0.2, rng)
    covariance = np.cov(basis.project(x).T, bias=True)
    assert_allclose(covariance, np.diag(covariance.diagonal()), atol=1e-3)
    assert covariance.trace() == pytest.approx(30, rel=1e-3)
    captured = (x @ (basis.P / np.linalg.norm(basis.P, axis=0))).var(axis=0).sum()
    assert captured > 0.98 * np.linalg.eigvalsh(np.cov(x.T))[-30:].sum()


def test_the_basis_drops_directions_without_variance(rng):
    line = np.outer(rng.random(50), [1, 2, 3, 0]).astype(np.float32)
    assert fit_basis(line, 4, 0.2, rng).P.shape == (4, 1)
    assert np.isfinite(fit_basis(np.ones((5, 4), np.float32), 4, 0.2, rng).P).all()


@pytest.mark.parametrize("width", [28, 17])
def test_a_folded_warp_equals_warping_each_image(few, rng, width):
    images = few.train.images[:300, :, :width]
    x = as_inputs(images)
    basis = fit_basis(x, 30, 0.2, rng)
    for warp in random_warps(3, images.shape[1:], 1.0, 0.3, rng):
        moved = x @ as_matrix(warp)
        assert np.abs(moved - x).max() > 0.3
        assert_allclose(warped(images, warp, basis), (moved - x.mean(axis=0)) @ basis.P, atol=1e-4)
        assert_allclose(warped(images, warp, None), x @ as_matrix(warp).T, atol=1e-5)


def test_a_warp_of_no_strength_changes_nothing(rng):
    (warp,) = random_warps(1, (5, 7), 0.0, 0.0, rng)
    assert_allclose(as_matrix(warp), np.eye(35))
