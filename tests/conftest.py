import os
import socket

import pytest
from hypothesis import settings

import mnist_net
from support import write_npz

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    """With NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """Each test has a folder of its own, and can look up no host but this one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture(scope="session")
def mnist():
    return mnist_net.load_dataset()


@pytest.fixture(scope="session")
def few(mnist):
    """2,000 training digits and 1,000 test digits."""
    return mnist_net.Splits.of(mnist.train.take(slice(2000)), mnist.test.take(slice(1000)))


@pytest.fixture(scope="session")
def model(mnist):
    return mnist_net.train(mnist)


@pytest.fixture(scope="session")
def relu_model(mnist):
    return mnist_net.train(mnist, "fast", activation="relu")


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    return mnist_net.save(model, tmp_path_factory.mktemp("model") / "digits.npz")


@pytest.fixture
def digits_npz(few, tmp_path):
    """A small Keras-style file, for runs that must be quick."""
    return write_npz(tmp_path / "digits.npz", few.train.take(slice(600)), few.test.take(slice(200)))
