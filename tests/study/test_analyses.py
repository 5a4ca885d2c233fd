import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from eigendigit import Dataset, SubspaceClassifier, load_dataset
from eigendigit.study import Study, tables
from tests.datasets.samples import as_text, digits, rows_of, write


def column(table, name):
    return [row[table.header.index(name)] for row in table.rows]


def test_eldens_figures(shared_data):
    study = Study(shared_data / "zipdata", scale="minmax")
    right = "1811 1817 1840 1847 1861 1870 1870 1880 1879 1884 1889 1884 1883 1891 1888 1886"
    ranks = tables.ranks(study)
    assert column(ranks, "Test images right")[4:20] == list(map(int, right.split()))
    assert ranks.rows[14][5:] == pytest.approx([0.939783, 0.934033, 0.936663], abs=1e-6)
    assert (study.ranks.best_on_test_up_to(20), study.ranks.train[19].errors) == (18, 7)
    assert ranks.marks[study.ranks.best_on_test - 1, 3] == "best"
    fewer = tables.fewer_vectors(study)
    assert study.steepest == 1
    assert column(fewer, "All right") == [1854, 1872, 1877, 1879, 1889]
    assert column(fewer, "Its images right") == [221, 239, 244, 246, 260]
    early = [220, 255, 60, 79, 68, 23, 107, 81, 55, 80, 1028]
    assert column(tables.early_exits(study), "Left early as it") == early
    (margin,) = (each for each in study.margins if each.margin == 0.1)
    assert margin.accuracy == 1881 / 2007 == study.two_stages.test.accuracy
    assert margin.work_saved == pytest.approx(1 - (2007 * 10 + 979 * 150) / (2007 * 150))
    assert tables.singular_values(study).rows[0][1:3] == pytest.approx([184.39208735, 234.04118961])
    assert [label for label, _ in study.hardest] == [5, 3, 2]


def test_boyds_figures(shared_data, tmp_path):
    data = load_dataset(shared_data / "mnist", "test")
    study = Study(write(tmp_path / "mnist.csv", as_text(rows_of(data.images, data.labels))))
    zero = study.one_against_rest
    assert zero.test.classes.tolist() == ["0", "not 0"]
    assert np.fliplr(study.on_training_set(zero).counts).diagonal().tolist() == [51, 25]
    assert np.fliplr(zero.test.counts).diagonal().tolist() == [27, 11]
    assert study.on_training_set(study.least_squares).errors == 783
    assert study.least_squares.test.errors == study.feature_sweep.test[0].errors == 438
    assert 0.05 < 1 - study.random_features.test.accuracy < 0.07


@pytest.mark.parametrize("count", [50, 600])
def test_the_feature_sweep_equals_separate_solves(count):
    study = Study(Dataset(*digits(count), "test"), features=40)
    sweep, signs = study.feature_sweep, study.feature_sweep.model.steps[0].signs.astype(float)
    for features, confusion in zip(sweep.counts, sweep.test, strict=True):
        train, test = (
            np.c_[x, np.maximum(np.c_[np.ones(len(x)), x] @ signs[:features].T, 0)]
            for x in (study.x_train, study.x_test)
        )
        targets = 2 * np.eye(10)[study.train.labels] - 1
        weights = np.linalg.lstsq(train - train.mean(0), targets - targets.mean(0), 1e-10)[0]
        read = ((test - train.mean(0)) @ weights + targets.mean(0)).argmax(axis=1)
        assert confusion.errors == (read != study.test.labels).sum()


def test_cross_validation_sees_only_unseen_training_images():
    images, labels = digits(400)
    shuffled = np.random.default_rng(0).permutation(labels)
    honest, noise = (Study(Dataset(images, each, "test")).ranks for each in (labels, shuffled))
    assert honest.cross_validated.max() > 0.95
    assert len(honest.tried) == 20
    assert noise.cross_validated.max() < 0.2 < 0.7 < noise.train[-1].accuracy
    other_test = Study(Dataset(images, np.r_[labels[:280], shuffled[280:]], "test")).ranks
    np.testing.assert_array_equal(other_test.cross_validated, honest.cross_validated)


def test_ranks_past_twenty_are_judged_like_the_rest():
    rng = np.random.default_rng(0)
    labels, bases = np.arange(900) % 3, rng.standard_normal((3, 30, 144))
    x = np.einsum("nk,nkd->nd", rng.standard_normal((900, 30)), bases[labels])
    x += 8 * rng.standard_normal(x.shape)
    study = Study(Dataset(x.reshape(-1, 12, 12), labels, "test"))
    best = study.ranks.best_by_cross_validation
    assert 20 < best == len(tables.ranks(study).rows) - 5
    alone = SubspaceClassifier(best).fit(study.x_train, study.train.labels)
    assert study.ranks.test[best - 1].accuracy == alone.score(study.x_test, study.test.labels)


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_the_side_by_side_table_against_scikit_learn():
    study = Study(Dataset(*digits(400), "test"), features=216)  # as many as the training images
    errors = {row[0]: row[2] for row in tables.methods(study).rows}
    ridged = study.random_features_with_ridge.model
    peers = {
        "Class means": NearestCentroid(),
        "Nearest neighbour": KNeighborsClassifier(1),
        "Least squares, 216 random features, chosen ridge": make_pipeline(
            FunctionTransformer(ridged.steps[0].transform), RidgeClassifier(ridged.last.alpha)
        ),
    }
    for name, peer in peers.items():
        read = peer.fit(study.x_train / 1, study.train.labels).predict(study.x_test / 1)
        assert errors[name] == (read != study.test.labels).sum()
    assert 2 * errors[name] < errors["Least squares, 216 random features"]
    assert errors["Tangent distance"] < errors["Class means"]


def test_rebuilding_and_residuals_against_the_svd():
    study = Study(Dataset(*digits(600), "test"), rank=2)
    bases = [np.linalg.svd(study.x_train[study.train.labels == c].T / 1)[0] for c in range(10)]
    basis = bases[study.train.labels[0]][:, :5]
    np.testing.assert_allclose(
        study.rebuilt()[0][2].ravel(), basis @ basis.T @ study.x_train[0], atol=1e-6
    )
    number, true, read, *residuals = tables.mistakes(study).rows[0]
    image = digits(600)[0][number - 1].ravel() / 1
    expected = [np.linalg.norm(image @ u[:, 2:]) / np.linalg.norm(image) for u in bases]
    assert residuals == pytest.approx(expected)
    assert digits(600)[1][number - 1] == true != read == np.argmin(expected)
