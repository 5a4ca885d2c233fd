"""Data of another range or polarity than a textbook model was trained on."""

import warnings

import dask.array as da
import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from typer.testing import CliRunner

import eigendigit as ed
from eigendigit.cli.app import app
from eigendigit.models.levels import Levels, merged
from eigendigit.study import Study
from tests.datasets.samples import digits, rows_of

X, Y = digits(600, side=20)
CHANGES = {
    "polarity": lambda x: 240 - x,
    "range, 0 to 1": lambda x: x / 240,
    "range, -1 to 1": lambda x: x / 120 - 1,
    "range, -120 to 120": lambda x: x - 120.0,
}
MODELS = {
    "least-squares": ed.LeastSquaresClassifier,
    "kernel": lambda: ed.KernelClassifier(50),
    "random-features": lambda: make_pipeline(ed.RandomReLUFeatures(50), ed.SubspaceClassifier()),
}


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def saved(folder, images, labels=Y):
    np.savez(folder / "data.npz", images=images, labels=labels[: len(images)])
    return folder / "data.npz"


@pytest.mark.parametrize("name", MODELS)
def test_estimators_warn_and_so_do_their_files(name, tmp_path):
    fitted = MODELS[name]().fit(X, Y)
    ed.save(fitted, tmp_path / "m")
    for model in (fitted, ed.load(tmp_path / "m")):
        for cause, change in CHANGES.items():
            for count in (1, 100):
                with warnings.catch_warnings(record=True, action="always") as caught:
                    model.predict(change(X[:count]))
                assert cause.partition(",")[0] in str(caught[0].message)


def test_subspaces_take_any_multiple_of_their_data():
    model = ed.SubspaceClassifier().fit(X, Y)
    with warnings.catch_warnings(action="error"):
        assert (model.predict(X / 240) == model.predict(X)).all()
    with pytest.warns(UserWarning, match="range, -1 to 1"):
        model.predict(X / 120 - 1)


def test_batches_and_partitions_are_remembered():
    piecemeal = ed.LeastSquaresClassifier().partial_fit(X[:9], Y[:9]).partial_fit(X, Y)
    spread = ed.LeastSquaresClassifier().fit(da.from_array(X, 200), Y)
    for model in (piecemeal, spread):
        with pytest.warns(UserWarning, match="polarity"):
            model.predict(da.from_array(240 - X, 300)).compute(scheduler="sync")
    both = merged(Levels.of(X), Levels.of(240 - X))
    assert [both.objection(x) for x in (X, 240 - X)] == [None, None]


@pytest.mark.parametrize("name", ["mnist", "usps"])
@pytest.mark.parametrize(
    "first", ["passthrough", MinMaxScaler(), StandardScaler(), PCA(16), PCA(30)]
)
def test_no_alarm_for_any_one_image_or_class(public, name, first):
    (x, _), (z, labels) = public(name, "train"), public(name, "test")
    steps = make_pipeline(first).fit(rows_of(x[:1000]))
    levels, z = Levels.of(steps.transform(rows_of(x[:1000]))), steps.transform(rows_of(z[:1000]))
    batches = [*z[:, None], *(z[labels[:1000] == digit] for digit in range(10)), z[[0] * 50]]
    assert not any(levels.objection(batch) for batch in batches)


def test_no_alarm_for_empty_paper_pencil_or_noise():
    rng, levels = np.random.default_rng(0), Levels.of(255 - X)
    for image in (*rng.integers(250, 256, (30, 1, 20, 20)), 255 - X[:1] // 8, 0 * X[:1] + 255):
        assert levels.objection(image) is None
    assert levels.objection(255 - X + rng.normal(0, 25, X.shape)) is None


@pytest.mark.parametrize(
    "flags",
    ["least-squares", "subspace --scale minmax", "random-features --n-components 50", "kernel"],
)
def test_the_commands_refuse(tmp_path, flags):
    model, output = tmp_path / "m", tmp_path / "out.csv"
    run("train", saved(tmp_path, X), "-o", model, "--method", *flags.split())
    for cause, change in CHANGES.items():
        for line in (["evaluate"], ["predict", "-o", output]):
            with pytest.raises(ed.InputError, match=cause):
                run(*line, model, saved(tmp_path, change(X)))
    assert not output.exists()
    assert "Accuracy" in run("evaluate", model, tmp_path / "data.npz", "--any-range")
    assert f"1,{Y[0]}," in run("predict", model, saved(tmp_path, X[:1]))
    with pytest.warns(UserWarning, match="polarity"):
        ed.load(model).predict(rows_of(240 - X))


@pytest.mark.parametrize("first", [MinMaxScaler((-1, 1)), StandardScaler(), PCA(30)])
def test_a_saved_pipeline_is_refused_too(tmp_path, first):
    ed.save(make_pipeline(first, ed.SubspaceClassifier(5)).fit(rows_of(X), Y), tmp_path / "m")
    for cause in ("polarity", "range, 0 to 1"):
        with pytest.raises(ed.InputError, match=cause.partition(",")[0]):
            run("predict", tmp_path / "m", saved(tmp_path, CHANGES[cause](X)))
    for label in range(10):
        assert run("predict", tmp_path / "m", saved(tmp_path, X[label == Y]))


@pytest.mark.parametrize("first", [StandardScaler(), PCA(40), PCA(12), MinMaxScaler()])
def test_no_range_slips_through_a_first_step(tmp_path, public, first):
    x, y = (each[:600] for each in public("mnist", "test"))
    model = make_pipeline(first, ed.LeastSquaresClassifier()).fit(rows_of(x[:400]), y[:400])
    ed.save(model, tmp_path / "m")
    new = x[400:].astype(float)
    rescaled = new / 16, new / 127.5 - 1, (new - 33) / 78, 1 - new / 255
    for changed in (*rescaled, 255 - new):
        np.save(tmp_path / "x.npy", changed)
        with pytest.raises(ed.InputError, match=r"range|polarity"):
            run("predict", tmp_path / "m", tmp_path / "x.npy")
    if not isinstance(first, MinMaxScaler) and model[-1].n_features_in_ >= 16:
        for changed in rescaled:
            with pytest.warns(UserWarning, match=r"range|polarity"):
                model.predict(rows_of(changed))


def test_a_study_refuses_an_inverted_test_set():
    with pytest.raises(ed.InputError, match="polarity"):
        Study(ed.Dataset(X, Y, "a"), test=ed.Dataset(240 - X, Y, "b"))
