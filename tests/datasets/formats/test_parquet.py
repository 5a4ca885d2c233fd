import io
import json
import sys

import numpy as np
import pandas
import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet

from eigendigit import InputError, load_dataset
from tests.datasets.samples import assert_holds, digits, rows_of, write

IMAGES, LABELS = digits(30, side=20)


def encoded(image):
    content = io.BytesIO()
    Image.fromarray(image).save(content, "PNG")
    return {"bytes": content.getvalue(), "path": None}


def publish(path, images=IMAGES, labels=LABELS, names="0123456789"):
    """As Hugging Face's `datasets` stores an Image and a ClassLabel."""
    features = {"image": {"_type": "Image"}, "label": {"names": [*names], "_type": "ClassLabel"}}
    cells = [encoded(each) if isinstance(each, np.ndarray) else each for each in images]
    kind = pyarrow.struct([("bytes", pyarrow.binary()), ("path", pyarrow.string())])
    table = pyarrow.table(
        {"image": pyarrow.array(cells, kind), "label": labels, "writer": range(len(labels))},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    path.parent.mkdir(exist_ok=True)
    parquet.write_table(table, path, row_group_size=7)
    return path


@pytest.mark.parametrize(
    ("column", "labels"), [({"id": range(30)}, None), ({"label": LABELS.astype(str)}, LABELS)]
)
def test_an_id_is_no_label_and_digits_as_text_are_numbers(tmp_path, column, labels):
    table = pyarrow.table({"image": list(map(encoded, IMAGES)), **column})
    parquet.write_table(table, tmp_path / "a.parquet")
    assert_holds(tmp_path / "a.parquet", IMAGES, labels)


def test_a_repository_of_shards(tmp_path):
    write(tmp_path / "README.md", "A data set")
    publish(tmp_path / "data/train-00000-of-00002.parquet", IMAGES[:20], LABELS[:20])
    second = publish(tmp_path / "data/train-00001-of-00002.parquet", IMAGES[20:], LABELS[20:])
    publish(tmp_path / "data/test-00000-of-00001.parquet", IMAGES[:5], [-1] * 5)
    assert_holds(tmp_path, IMAGES, LABELS)
    assert_holds(tmp_path, IMAGES[:5], None, "test")
    assert_holds(second, IMAGES[20:], LABELS[20:])
    assert_holds(second, IMAGES[20:], range(10), labels="writer")
    assert load_dataset(tmp_path, shape=(10, 10)).images.shape == (30, 10, 10)
    second.unlink()
    with pytest.raises(InputError, match="one of 2 files, and its folder has 1"):
        load_dataset(tmp_path)


def test_classes_named_by_numbers_are_those_numbers(tmp_path):
    assert_holds(publish(tmp_path / "a", names="9876543210"), IMAGES, 9 - LABELS)
    assert_holds(publish(tmp_path / "a", names="abcdefghij"), IMAGES, LABELS)


@pytest.mark.parametrize("labels", [LABELS, np.array(list("abcdefghij"))[LABELS]])
@pytest.mark.parametrize("form", ["columns", "lists", "nested", "bytes"])
def test_what_pandas_writes(tmp_path, form, labels):
    cells = {
        "lists": list(rows_of(IMAGES)),
        "nested": IMAGES.tolist(),
        "bytes": [encoded(image)["bytes"] for image in IMAGES],
    }
    frame = pandas.DataFrame({"img": cells[form]} if form in cells else rows_of(IMAGES))
    frame = frame.rename(columns=str).assign(label=pandas.Categorical(labels), file="a.png")
    frame.set_axis(np.arange(30) ** 2).to_parquet(tmp_path / "a.parquet")
    assert_holds(tmp_path / "a.parquet", IMAGES, labels)


def test_images_and_labels_in_files_of_their_own(tmp_path):
    pandas.DataFrame(rows_of(IMAGES)).add_prefix("p").to_parquet(tmp_path / "X_train.parquet")
    pandas.DataFrame({"digit": LABELS}).to_parquet(tmp_path / "y_train.parquet")
    assert_holds(tmp_path, IMAGES, LABELS)


def test_faults(tmp_path, monkeypatch):
    path = tmp_path / "a.parquet"
    spoil = {
        "row 2: Cannot read": lambda: publish(path, [IMAGES[0], {"bytes": b"junk"}], [1, 2]),
        "picture is not in the file": lambda: publish(path, [{"path": "a.png"}], [1]),
        "'label' has missing values": lambda: publish(path, IMAGES[:2], [1, None]),
        "cut short": lambda: path.write_bytes(publish(path).read_bytes()[:900]),
        '"parquet" extra': lambda: monkeypatch.setitem(sys.modules, "pyarrow", None),
    }
    for message, make in spoil.items():
        make()
        with pytest.raises(InputError, match=message):
            load_dataset(path)
