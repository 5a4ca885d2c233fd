from pathlib import Path

import numpy as np
import pytest

import eigendigit as ed
from eigendigit.models.file import read_model_file, write_model_file
from eigendigit.recognition.storage import BUNDLED, load_reader
from tests.reading.samples import PAGE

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


def test_a_saved_reader_reads_exactly_as_before(tmp_path):
    load_reader().save(tmp_path / "again")
    assert list(ed.read(PAGE, model=tmp_path / "again")) == list(ed.read(PAGE))


def test_a_stored_reader_keeps_its_own_machines():
    arrays, fine = read_model_file(STORED)[1], load_reader(STORED).second.scorer.fine
    assert np.array_equal(fine.weights, arrays["fine.weights"])
    assert np.array_equal(fine.expansion.centres, arrays["fine.centres"])


@pytest.mark.parametrize(
    ("model", "name", "change", "cause"),
    [
        (STORED, "mean", None, "mean"),
        (STORED, "projection", lambda a: a[1:], "shape"),
        (STORED, "fine.weights", lambda a: a[1:], "shape"),
        (STORED, "rough.bias", lambda a: a[0], "shape"),
        (STORED, "fine.weights", lambda a: a * 1e30, "too large"),
        (BUNDLED, "line.network.bias", None, "line.network.bias"),
        (BUNDLED, "line.network.layers.3.weights", lambda a: a[:, :, 1:], "shape"),
        (BUNDLED, "line.network.layers.6.weights", lambda a: a[1:], "one row"),
        (BUNDLED, "line.ceilings", lambda a: 0 * a, "positive"),
        (BUNDLED, "calibration.weights", lambda a: a[1:], "shape"),
        (BUNDLED, "replay.strips", lambda a: a[:, 8:], "torn"),
    ],
)
def test_an_inconsistent_file_names_its_fault(tmp_path, model, name, change, cause):
    meta, arrays = read_model_file(model)
    array = arrays.pop(name)
    write_model_file(tmp_path / "bad", meta, arrays | ({name: change(array)} if change else {}))
    with pytest.raises(ed.InputError, match=f"damaged.*{cause}"):
        load_reader(tmp_path / "bad")


def test_the_alphabet_is_the_files_own(tmp_path):
    meta, arrays = read_model_file(BUNDLED)
    symbols = meta["line"]["symbols"]
    meta["line"]["symbols"] = symbols.translate(str.maketrans("24", "42"))
    write_model_file(tmp_path / "swapped", meta, arrays)
    assert list(ed.read(PAGE, model=tmp_path / "swapped"))[-1].text == "24"
    meta["line"]["symbols"] = symbols.replace("2", "=")
    write_model_file(tmp_path / "odd", meta, arrays)
    with pytest.raises(ed.InputError, match=r"damaged.*alphabet"):
        load_reader(tmp_path / "odd")


def test_a_later_format_is_refused(tmp_path):
    meta, arrays = read_model_file(BUNDLED)
    write_model_file(tmp_path / "later", meta | {"format_version": 3}, arrays)
    with pytest.raises(ed.InputError, match="Upgrade"):
        load_reader(tmp_path / "later")
