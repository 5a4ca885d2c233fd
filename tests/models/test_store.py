import json
from pathlib import Path

import numpy as np
import pandas
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import eigendigit as ed
from eigendigit.models.file import read_model_file
from eigendigit.models.store import load_classifier

STORED = Path(__file__).parent / "version-1"


def rewrite(path, meta, arrays):
    safetensors.numpy.save_file(arrays, path, {"eigendigit": json.dumps(meta)})


def test_a_saved_model_predicts_the_same(fitted, digits, tmp_path):
    ed.save(fitted, tmp_path / "m")
    loaded, x = ed.load(tmp_path / "m"), digits[0].reshape(-1, 64)
    assert repr(loaded) == repr(fitted)
    np.testing.assert_allclose(loaded.predict_proba(x), fitted.predict_proba(x), atol=1e-9)
    assert (load_classifier(tmp_path / "m")[0].predict(x) == fitted.predict(x)).all()


@pytest.mark.parametrize("labels", [[True, False], [1.0, -2.0], np.array(["=a", "é"], object)])
def test_labels_keep_their_kind(labels, tmp_path):
    ed.save(ed.SubspaceClassifier().fit(np.eye(2), labels), tmp_path / "m")
    assert repr(ed.load(tmp_path / "m").predict(np.eye(2)).tolist()) == repr(list(labels))


@pytest.mark.parametrize("features", [ed.RandomReLUFeatures(5), ed.DirectionFeatures(grid=4)])
def test_features_alone_are_saved_too(features, digits, tmp_path):
    ed.save(features.fit(digits[0]), tmp_path / "m")
    assert (ed.load(tmp_path / "m").transform(digits[0]) == features.transform(digits[0])).all()


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler()],
        [StandardScaler(with_mean=False)],
        [StandardScaler(with_std=False)],
        [StandardScaler(with_mean=False, with_std=False)],
        [PCA(0.9)],
        [StandardScaler(), PCA(20, whiten=True, svd_solver="randomized", random_state=3)],
        [PCA(20), ed.RandomReLUFeatures(30, 0)],
        [ed.DirectionFeatures(grid=3), StandardScaler(), PCA(20)],
    ],
    ids=repr,
)
def test_scalers_and_pca_are_saved(steps, kind, digits, tmp_path):
    x = digits[0].reshape(-1, 64).astype(kind)
    fitted = make_pipeline(*steps, ed.LeastSquaresClassifier()).fit(x[:300], digits[1][:300])
    ed.save(fitted, tmp_path / "m")
    loaded, expected = ed.load(tmp_path / "m"), fitted.predict_proba(x)
    assert repr(loaded) == repr(fitted)
    np.testing.assert_allclose(loaded.predict_proba(x), expected, atol=1e-4)
    frozen = load_classifier(tmp_path / "m")[0]
    np.testing.assert_allclose(frozen.predict_proba(x), expected, atol=1e-4)
    for name, value in vars(fitted[0]).items():
        if name.endswith("_") and name != "model_" and value is not None:
            np.testing.assert_allclose(getattr(loaded[0], name), value, rtol=1e-5)


def test_a_pipeline_within_a_pipeline_is_saved_flat(digits, tmp_path):
    x = digits[0].reshape(-1, 64)
    steps = make_pipeline(StandardScaler(), PCA(20))
    fitted = make_pipeline(steps, "passthrough", ed.KernelClassifier(30)).fit(
        x[:99], digits[1][:99]
    )
    ed.save(fitted, tmp_path / "m")
    assert (ed.load(tmp_path / "m").predict(x) == fitted.predict(x)).all()


@pytest.mark.parametrize("levels", [[None, None], [[1, [0], [0], [0, 1]]], "a", [[0] * 4]])
def test_damaged_levels_are_refused(tmp_path, levels):
    meta, arrays = read_model_file(STORED / "subspace.safetensors")
    rewrite(tmp_path / "m", meta | {"notes": {"levels": levels}}, arrays)
    with pytest.raises(ed.InputError, match="damaged"):
        ed.load(tmp_path / "m")


def test_column_names_are_kept(tmp_path):
    frame = pandas.DataFrame(np.eye(2), columns=["a", "b"])
    ed.save(ed.LeastSquaresClassifier().fit(frame, [0, 1]), tmp_path / "m")
    with pytest.raises(ValueError, match="same order"):
        ed.load(tmp_path / "m").predict(frame[["b", "a"]])


def test_what_cannot_be_saved_is_named(digits, tmp_path):
    pipeline = make_pipeline(Normalizer(), ed.SubspaceClassifier()).fit(np.eye(2), [0, 1])
    with pytest.raises(ed.InputError, match="Cannot save Normalizer"):
        ed.save(pipeline, tmp_path / "m")
    with pytest.raises(ValueError, match="not fitted"):
        ed.save(ed.DigitClassifier(), tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["subspace", "random-features", "kernel", "digit"])
def test_version_1_files_still_give_their_answers(name, digits):
    expected = json.loads((STORED / "answers.json").read_text())[name]
    found = ed.load(STORED / f"{name}.safetensors").predict_proba(digits[0][-5:].reshape(5, 64))
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_truncated_foreign_inconsistent_and_newer_files(tmp_path):
    path, source = tmp_path / "m", STORED / "subspace.safetensors"
    meta, arrays = read_model_file(source)
    spoil = {
        "cut short": lambda: path.write_bytes(source.read_bytes()[:-9]),
        "not a model file": lambda: path.write_text("label,pixel\n"),
        "not an eigendigit model": lambda: safetensors.numpy.save_file(arrays, path),
        "do not fit together": lambda: rewrite(path, meta, arrays | {"bases": arrays["bases"][1:]}),
        "NaN": lambda: rewrite(path, meta, arrays | {"bases": np.nan * arrays["bases"]}),
        "Upgrade eigendigit": lambda: rewrite(path, meta | {"format_version": 3}, arrays),
    }
    for message, write in spoil.items():
        write()
        with pytest.raises(ed.InputError, match=message):
            ed.load(path)


@pytest.mark.parametrize(
    "change", [{"quick_sharpness": 1e308}, {"views": [{"tensor": "quick.expansion.origin"}] * 2}]
)
def test_what_fuzzing_found(tmp_path, change):
    meta, arrays = read_model_file(STORED / "digit.safetensors")
    rewrite(tmp_path / "m", meta | change, arrays)
    with pytest.raises(ed.InputError, match="damaged"):
        ed.load(tmp_path / "m")


def slots(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from slots(value)


@settings(max_examples=400)
@given(st.data())
def test_fuzzed_metadata_is_refused_or_works(tmp_path_factory, data):
    meta, arrays = read_model_file(data.draw(st.sampled_from(sorted(STORED.glob("*.safetensors")))))
    places = list(slots(meta))
    odd = [None, True, -1, 0, 6.0, 10**400, 1e308, float("nan"), "", "7", [], {}, {"text": [[1]]}]
    others = [json.loads(json.dumps(tree[key])) for tree, key in places]
    tree, key = places[data.draw(st.integers(0, len(places) - 1))]
    tree[key] = data.draw(st.sampled_from(odd) | st.sampled_from(others))
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    rewrite(path, meta, arrays)
    try:
        model = load_classifier(path)[0]
        ed.load(path)
    except ed.InputError:
        return
    assert np.isfinite(model.predict_proba(np.eye(8)[None])).all()
