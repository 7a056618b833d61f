"""The basis is a shortcut. It must equal the long way round."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mnist_net import TwoLayerNet
from mnist_net.training.basis import fit_basis
from mnist_net.training.inputs import as_inputs


@pytest.fixture
def rng():
    return np.random.default_rng(0)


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
