"""The figures of Eldén's and of Boyd and Vandenberghe's exercises, from plain float64 NumPy."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import eigendigit as ed
from eigendigit.models.metrics import Confusion


@pytest.fixture(scope="module")
def zipdata(public):
    (x, y), (test, truth) = public("zipdata", "train"), public("zipdata", "test")
    scaler = MinMaxScaler((-1, 1)).fit(x.reshape(-1, 256))
    return scaler.transform(x.reshape(-1, 256)), y, scaler.transform(test.reshape(-1, 256)), truth


@pytest.fixture(scope="module")
def course(public):
    x, y = public("mnist", "test")
    return x[:7000], y[:7000], x[7000:], y[7000:]


def right_by_digit(truth, predicted):
    return np.diag(Confusion.of(truth, predicted).counts).tolist()


@pytest.mark.parametrize("fitted_rank", [20, 3])
def test_ranks_5_to_20_from_one_fit(zipdata, fitted_rank):
    x, y, test, truth = zipdata
    swept = ed.SubspaceClassifier(fitted_rank).fit(x, y).predict_ranks(test, range(5, 21))
    assert (swept == truth).sum(axis=1).tolist() == [
        *(1811, 1817, 1840, 1847, 1861, 1870, 1870, 1880),
        *(1879, 1884, 1889, 1884, 1883, 1891, 1888, 1886),
    ]


def test_training_set_at_rank_20(zipdata):
    x, y, _, _ = zipdata
    assert (ed.SubspaceClassifier(20).fit(x, y).predict(x) == y).sum() == 1700


def test_reports_at_ranks_15_and_18(zipdata):
    x, y, test, truth = zipdata
    at_15, at_18 = (ed.SubspaceClassifier(rank).fit(x, y).predict(test) for rank in (15, 18))
    report = Confusion.of(truth, at_15)
    macro = [report.precision.mean(), report.recall.mean(), report.f1.mean()]
    assert macro == pytest.approx([0.939783, 0.934033, 0.936663], abs=5e-7)
    assert right_by_digit(truth, at_15) == [355, 260, 179, 148, 186, 140, 162, 141, 153, 165]
    assert right_by_digit(truth, at_18) == [355, 259, 178, 150, 185, 141, 163, 141, 153, 166]


@pytest.mark.parametrize(
    ("rank", "right", "ones"), [(1, 1854, 221), (2, 1872, 239), (3, 1877, 244), (4, 1879, 246)]
)
def test_fewer_vectors_for_digit_1(zipdata, rank, right, ones):
    x, y, test, truth = zipdata
    counts = right_by_digit(truth, ed.SubspaceClassifier(15, {1: rank}).fit(x, y).predict(test))
    assert (sum(counts), counts[1]) == (right, ones)


def test_two_stages(zipdata):
    x, y, test, truth = zipdata
    model = ed.SubspaceClassifier(15, early_exit=0.1).fit(x, y)
    predicted, early = model.predict(test), model.left_early(test)
    assert ((predicted == truth).sum(), early.sum()) == (1881, 1028)
    assert np.bincount(predicted[early]).tolist() == [220, 255, 60, 79, 68, 23, 107, 81, 55, 80]


def test_singular_values(zipdata):
    zero, one = ed.SubspaceClassifier().fit(*zipdata[:2]).singular_values_[:2]
    assert zero[:3] == pytest.approx([184.39208735, 97.62999506, 62.05144838], abs=1e-8)
    assert one[:3] == pytest.approx([234.04118961, 41.93090664, 24.84924907], abs=1e-8)


def test_without_scaling(public):
    test, truth = public("zipdata", "test")
    model = ed.SubspaceClassifier(15).fit(*public("zipdata", "train"))
    assert (model.predict(test) == truth).sum() == 1889


def test_zero_against_the_rest(course):
    x, y, test, truth = course
    model = ed.LeastSquaresClassifier(alpha=0).fit(x, y == 0)
    for images, labels, expected in ((x, y, (51, 25)), (test, truth, (27, 11))):
        counts = Confusion.of(labels == 0, model.predict(images)).counts
        assert (counts[1, 0], counts[0, 1]) == expected


@pytest.mark.parametrize("kind", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("batch", [7000, 333])
def test_ten_classes_keep_the_faintest_direction(course, kind, batch):
    x, y, test, truth = course
    model = ed.LeastSquaresClassifier(alpha=0)
    for start in range(0, 7000, batch):
        model.partial_fit(x[start : start + batch].astype(kind), y[start : start + batch])
    predicted = model.predict(test)
    assert ((model.predict(x) != y).sum(), (predicted != truth).sum()) == (783, 438)
    assert right_by_digit(truth, predicted) == [290, 308, 248, 240, 256, 209, 281, 290, 226, 214]


def test_random_features(course):
    x, y, test, truth = course
    model = make_pipeline(ed.RandomReLUFeatures(1000, 0), ed.LeastSquaresClassifier(0)).fit(x, y)
    assert 0.010 <= 1 - model.score(x, y) <= 0.013
    assert 0.055 <= 1 - model.score(test, truth) <= 0.066
