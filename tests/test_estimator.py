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
    results = check_estimator(TwoLayerClassifier(epochs=10, hidden=32))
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
