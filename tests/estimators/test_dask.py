import os
import signal

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.pipeline import make_pipeline

import eigendigit as ed


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


@pytest.mark.parametrize("make", [ed.SubspaceClassifier, ed.LeastSquaresClassifier])
def test_textbook_models_predict_as_a_local_fit_does(client, make, public):
    images, labels = public("mnist", "test")
    x, y, weights = images[:4000], labels[:4000], np.arange(4000) // 700 % 3
    lazy = da.from_array(x, (700, 14, 28)), da.from_array(y, 900)
    predicted = make().fit(*lazy, weights).predict(da.from_array(images, 3000))
    assert isinstance(predicted, da.Array)
    assert (predicted.compute() == make().fit(x, y, weights).predict(images)).all()


def test_no_partition_reaches_the_client(client, digits):
    here = os.getpid()

    def away(block):
        assert os.getpid() != here
        return block

    x = da.from_array(digits[0][:600], 100).map_blocks(away, meta=digits[0][:0])
    model = make_pipeline(ed.RandomReLUFeatures(100, 0), ed.LeastSquaresClassifier())
    found = model.fit(x, digits[1][:600]).predict_proba(x).compute()
    local = model.fit(digits[0][:600], digits[1][:600]).predict_proba(digits[0][:600])
    np.testing.assert_allclose(found, local, atol=1e-6)


def test_digit_classifier_is_as_accurate(client, public):
    images, labels = public("mnist", "train")
    x, y, test = images[:2000], labels[:2000], public("mnist", "test")
    spread = ed.DigitClassifier().fit(da.from_array(x, 700), y)
    assert spread.score(*test) == pytest.approx(
        ed.DigitClassifier().fit(x, y).score(*test), abs=0.002
    )


def test_mismatched_lengths_and_nan_are_refused(client):
    with pytest.raises(ed.InputError, match="9 samples"):
        ed.SubspaceClassifier().fit(da.ones((9, 4)), [0, 1])
    with pytest.raises(ed.InputError, match="NaN"):
        ed.SubspaceClassifier().fit(da.full((2, 4), np.nan), [0, 1])


def test_unknown_chunk_sizes_and_bad_labels(digits):
    x, y = da.from_array(digits[0], 500), da.from_array(digits[1], 500)
    assert ed.SubspaceClassifier().fit(x[y < 2], y[y < 2]).classes_.tolist() == [0, 1]
    with pytest.raises(ed.InputError, match="not fractions or NaN"):
        ed.SubspaceClassifier().fit(x, da.where(y == 3, np.nan, y))


def test_a_worker_killed_midway_changes_nothing(digits, tmp_path):
    def fatal_once(block, block_id):
        if block_id[0] == 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    images, labels = digits
    x = da.from_array(images, 150).map_blocks(fatal_once, meta=images[:0])
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as own, Client(own):
        model = ed.LeastSquaresClassifier().fit(x, labels)
    assert (tmp_path / "killed").exists()
    np.testing.assert_allclose(
        model.coef_, ed.LeastSquaresClassifier().fit(*digits).coef_, atol=1e-9
    )
