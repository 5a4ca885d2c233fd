from pathlib import Path

import numpy as np
import pytest

import eigendigit as ed
from eigendigit.models.file import read_model_file, write_model_file
from eigendigit.recognition.storage import load_reader

# A small reader that release 0.1.0 taught. Never rewrite it: users hold files like it.
STORED = Path(__file__).with_name("taught-0.1.0.safetensors")


def test_a_stored_reader_still_reads(tmp_path):
    load_reader(STORED).save(tmp_path / "again.safetensors")
    page = Path(__file__).parents[2] / "examples" / "marks.jpg"
    for model in (STORED, tmp_path / "again.safetensors"):
        texts = [field.text for field in ed.read(page, layout="table", model=model)]
        assert {"1041", "1042", "1057", "16", "18"} <= set(texts)


def test_a_plain_classifier_is_refused_with_a_pointer_to_teach(tmp_path):
    classifier = ed.SubspaceClassifier(rank=1).fit(np.eye(4), [0, 0, 1, 1])
    ed.save(classifier, tmp_path / "plain.safetensors")
    for model in (classifier, tmp_path / "plain.safetensors"):
        with pytest.raises(ed.InputError, match="eigendigit teach"):
            load_reader(model)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("mean", None, "mean is missing"),
        ("projection", lambda a: a[1:], "shape"),
        ("fine.weights", lambda a: a[1:], "shape"),
        ("rough.bias", lambda a: a[0], "shape"),
        ("replay.rows", lambda a: a[:0], "shape"),
        ("fine.centres", lambda a: a.astype(np.int16), "holds int16"),
        ("fine.weights", lambda a: a * 1e30, "too large"),
        ("replay.labels", lambda a: a + 99, "unknown class"),
    ],
)
def test_an_inconsistent_file_names_its_fault(tmp_path, name, change, cause):
    meta, arrays = read_model_file(STORED)
    array = arrays.pop(name)
    write_model_file(tmp_path / "bad", meta, arrays | ({name: change(array)} if change else {}))
    with pytest.raises(ed.InputError, match=f"damaged.*{cause}"):
        load_reader(tmp_path / "bad")


@pytest.mark.parametrize(("features", "cause"), [(2, "Upgrade"), ("one", "damaged")])
def test_unknown_features_are_refused(tmp_path, features, cause):
    meta, arrays = read_model_file(STORED)
    write_model_file(tmp_path / "bad", meta | {"features": features}, arrays)
    with pytest.raises(ed.InputError, match=cause):
        load_reader(tmp_path / "bad")
