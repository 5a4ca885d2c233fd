import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import eigendigit as ed
from eigendigit.models import subspace

BOTH = pytest.mark.parametrize("make", [ed.SubspaceClassifier, ed.LeastSquaresClassifier])
SEEDS = st.integers(0, 10_000)
SHAPES = st.sampled_from([(200, 12), (30, 20), (30, 45), (12, 90)])


def problem(seed, shape, kind=float):
    rng = np.random.default_rng(seed)
    y = rng.permutation(shape[0]) % 3
    x = 60 * rng.random((3, shape[1]))[y] + 190 * rng.random(shape)
    return x.astype(kind), y


def lapack(x, y):
    targets = np.where(y[:, None] == np.unique(y), 1.0, -1.0)
    return np.linalg.lstsq(x - x.mean(axis=0), targets - targets.mean(axis=0), rcond=1e-10)[0].T


@given(SEEDS, SHAPES, st.sampled_from([np.uint8, float]), st.booleans())
def test_ridge_matches_scikit_learn(seed, shape, kind, weighted):
    x, y = problem(seed, shape, kind)
    weights = np.random.default_rng(seed).random(len(x)) if weighted else None
    ours = ed.LeastSquaresClassifier(30.0).fit(x, y, weights)
    theirs = RidgeClassifier(30.0, solver="svd").fit(x.astype(float), y, weights)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-9)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-7)


@given(SEEDS, SHAPES, st.sampled_from([0, 1e9]))
def test_minimum_norm_with_repeated_and_constant_columns_and_an_offset(seed, shape, offset):
    x, y = problem(seed, shape, np.uint8)
    x = np.column_stack(
        [x, x[:, 0], 1000.0 * x[:, 1], x[:, 2] - 3.0 * x[:, 3], np.full(len(x), 0.1)]
    )
    ours = ed.LeastSquaresClassifier(0).fit(x + offset, y)
    np.testing.assert_allclose(ours.coef_, lapack(x, y), atol=1e-7)


@pytest.mark.parametrize("shape", [(200, 12), (30, 45), (12, 90)])
def test_auto_picks_the_ridge_with_the_least_cross_validation_score(shape):
    x, y = problem(0, shape)
    centred, targets = x - x.mean(axis=0), np.eye(3)[y] - np.eye(3)[y].mean(axis=0)

    def score(alpha):
        hat = centred @ np.linalg.solve(centred.T @ centred + alpha * np.eye(shape[1]), centred.T)
        return ((targets - hat @ targets) ** 2).sum() / (len(x) - 1 - np.trace(hat)) ** 2

    chosen = ed.LeastSquaresClassifier().fit(x, y).alpha_
    assert score(chosen) < 1.01 * min(map(score, np.logspace(0, 8, 33)))


@given(SEEDS, SHAPES, st.sampled_from([0, 1e8]))
def test_residuals_match_lapack(seed, shape, offset):
    x, y = problem(seed, shape)
    x, new = x + offset, problem(seed + 1, shape)[0] + offset
    model = ed.SubspaceClassifier(3).fit(x, y)
    for label in range(3):
        u, values, _ = np.linalg.svd(x[y == label].T, full_matrices=False)
        left = np.linalg.norm(new - new @ u[:, :3] @ u[:, :3].T, axis=1)
        expected = left / np.linalg.norm(new, axis=1)
        np.testing.assert_allclose(model.residuals(new)[:, label], expected, rtol=1e-5)
        np.testing.assert_allclose(model.singular_values_[label][:3], values[:3], rtol=1e-6)


@BOTH
@given(seed=SEEDS, shape=SHAPES, pieces=st.integers(2, 12))
def test_any_batches_in_any_order_give_what_fit_gives(make, seed, shape, pieces):
    x, y = problem(seed, shape, np.uint8)
    y, new = np.array(["a", "bb", "ccc"])[y], problem(seed + 1, shape)[0]
    model = make()
    for rows in reversed(np.array_split(np.argsort(y), pieces)):
        model.partial_fit(x[rows], y[rows].tolist())
    expected = make().fit(x, y).predict_proba(new)
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-6)


@BOTH
def test_memory_does_not_grow_with_the_rows(make, digits):
    model = make().partial_fit(*digits)
    before = len(pickle.dumps(model))
    for _ in range(5):
        model.partial_fit(*digits)
    assert len(pickle.dumps(model)) < 1.01 * before


@BOTH
def test_bright_bytes_do_not_overflow(make):
    x, y = problem(0, (5000, 6))
    x = (255 - x // 60).astype(np.uint8)
    wide = make().fit(x.astype(float), y).predict_proba(x)
    np.testing.assert_allclose(make().fit(x, y).predict_proba(x), wide, atol=1e-7)


@BOTH
def test_a_blank_image_gives_no_nan_and_probabilities_agree_with_labels(make, digits):
    model, images = make().fit(*digits), np.vstack([digits[0], np.zeros((1, 8, 8))])
    chances = model.predict_proba(images)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (chances.argmax(axis=1) == model.predict(images)).all()


def test_a_small_class_uses_the_vectors_that_it_has(digits):
    x, y = digits[0][:25], digits[1][:25]
    model = ed.SubspaceClassifier(15).fit(x, y)
    assert [basis.shape[1] for basis in model.bases_] == np.bincount(y).tolist()
    assert model.score(x, y) == 1


def test_early_exits_skip_the_second_stage(digits, monkeypatch):
    model = ed.SubspaceClassifier(10, early_exit=0.1).fit(*digits)
    stayed, projected, real = (~model.left_early(digits[0])).sum(), [], subspace.squared_residuals

    def counting(x, bases):
        projected.append(len(x) * (bases.shape[1] > 1))
        return real(x, bases)

    monkeypatch.setattr(subspace, "squared_residuals", counting)
    model.predict(digits[0])
    assert 0 < sum(projected) == stayed < len(digits[0])


@BOTH
def test_another_width_is_refused_with_both_widths(make, digits):
    with pytest.raises(ValueError, match=r"81.*64"):
        make().fit(*digits).predict(np.ones((1, 9, 9)))


@pytest.mark.parametrize(
    "make",
    [ed.SubspaceClassifier, ed.LeastSquaresClassifier, ed.KernelClassifier, ed.DigitClassifier],
)
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (np.full((2, 4), np.nan), [0, 1], "NaN"),
        (np.empty((0, 4)), [], "0 sample"),
        (np.eye(4), [3, 3, 3, 3], "one class"),
        (np.eye(4), [0, 1], r"4.*2"),
    ],
)
def test_bad_data_gets_a_clear_error(make, x, y, message):
    with pytest.raises(ValueError, match=message):
        make().fit(x, y)


def test_too_many_features_are_refused_with_the_size(digits):
    with pytest.raises(
        ed.InputError, match=r"10,000,000,000 random features would need [\d,.]+ GB"
    ):
        ed.RandomReLUFeatures(10**10).fit(digits[0])
    with pytest.raises(ed.InputError, match="1,000,000 centres would need"):
        ed.KernelClassifier(10**6).fit(*digits)


def test_random_features_follow_their_formula(digits):
    features = ed.RandomReLUFeatures(30, random_state=0).fit(digits[0])
    x, signs = digits[0].reshape(-1, 64).astype(int), features.components_
    assert set(signs.ravel()) == {-1, 1}
    expected = np.hstack([x, np.maximum(np.insert(x, 0, 1, axis=1) @ signs.T, 0)])
    np.testing.assert_array_equal(features.transform(digits[0]), expected)


def test_grid_search_over_a_pipeline(digits):
    pipeline = make_pipeline(ed.DirectionFeatures(), ed.SubspaceClassifier())
    search = GridSearchCV(pipeline, {"subspaceclassifier__rank": [1, 12]}, cv=2).fit(*digits)
    assert search.best_params_ == {"subspaceclassifier__rank": 12}
