import json
import subprocess
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mnist_net.estimator import TwoLayerClassifier
from support import ROOT


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks():
    results = check_estimator(TwoLayerClassifier())
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["digits", "wine", "breast_cancer"])
def test_within_a_point_of_mlpclassifier(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    peer, *ours = (
        cross_val_score(make_pipeline(StandardScaler(), net), X, y).mean()
        for net in (
            MLPClassifier(random_state=0),
            TwoLayerClassifier(),
            TwoLayerClassifier(activation="relu"),
        )
    )
    assert min(ours) >= peer - 0.01


def hard_problem(name):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1500, 300 if name == "five of many" else 20))
    y = X[:, 1:6].sum(axis=1) > 0
    if name == "one huge column":
        X[:, 0] *= 2000
    elif name == "far from zero":
        X += 1e9
    elif name == "bag of words":
        usual = 1 / np.arange(1, 601)
        topics = [usual * np.where(rng.random(600) < 0.1 * (usual < 0.01), 4, 1) for _ in "ab"]
        X = np.array([rng.multinomial(60, topics[k] / topics[k].sum()) for k in y * 1])
    return X, y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "name", ["five of many", "one huge column", "far from zero", "bag of words"]
)
def test_any_features_do_as_well_as_with_mlpclassifier(name):
    X, y = hard_problem(name)
    peer, ours = (
        net.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for net in (MLPClassifier(random_state=0), TwoLayerClassifier())
    )
    assert ours >= max(0.75, peer - 0.02)


def test_a_sweep_in_which_every_run_diverges_gives_a_table(digits_npz):
    command = [sys.executable, ROOT / "scripts/sweep.py", "--data", digits_npz, "--json"]
    command += ["--preset", "fast", "--set", "lr=1e300", "--seeds", "2", "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)[0]["accuracies"] == [0, 0]
    assert "Traceback" not in done.stderr


def test_grid_search_over_a_pipeline_with_word_labels():
    X, y = datasets.load_wine(return_X_y=True)
    words = np.array(["barolo", "grignolino", "barbera"])[y]
    pipeline = make_pipeline(StandardScaler(), TwoLayerClassifier(epochs=10))
    search = GridSearchCV(pipeline, {"twolayerclassifier__hidden": np.array([1, 32])}, cv=3).fit(
        X, words
    )
    assert search.best_params_ == {"twolayerclassifier__hidden": 32}
    assert search.score(X, words) > 0.95


def test_bytes_and_floats_are_the_same_features(few):
    X, X_test = few.train.images.reshape(2000, -1), few.test.images.reshape(1000, -1)
    net = TwoLayerClassifier(epochs=10, handwriting_shape=(28, 28)).fit(X, few.train.labels)
    assert net.recipe_.distortion > 0
    assert (
        net.score(X_test, few.test.labels) == net.score(X_test.astype(float), few.test.labels) > 0.9
    )


def test_the_sweep_gives_the_same_result_on_a_cluster(digits_npz):
    command = [sys.executable, ROOT / "scripts/sweep.py", "--data", digits_npz, "--json"]
    command += ["--preset", "fast", "--set", "hidden=2,32", "--set", "epochs=5", "--seeds", "3"]
    local = json.loads(subprocess.check_output(command))
    assert [row["settings"]["hidden"] for row in local] == [32, 2]
    assert len(set(local[1]["accuracies"])) > 1

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client, get_task_stream(client) as tasks:
        remote = subprocess.check_output([*command, "--scheduler", cluster.scheduler_address])
    assert json.loads(remote) == local
    assert len({task["worker"] for task in tasks.data}) == 2
