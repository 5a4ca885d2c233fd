import gzip

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat

from eigendigit import InputError, load_dataset, stream_dataset
from tests.datasets.samples import as_text, assert_holds, digits, rows_of, write

IMAGES, LABELS = digits(20, side=20)
ORDER = np.argsort(LABELS, kind="stable")


def save_pictures(folder, images=IMAGES, labels=LABELS):
    paths = [folder / str(label) / f"{number}.png" for number, label in enumerate(labels)]
    for path, image in zip(paths, images, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return paths


def test_public_files(shared_data):
    table = np.loadtxt(shared_data / "usps" / "zip.test.gz")
    assert_holds(shared_data / "usps", table[:, 1:].reshape(-1, 16, 16), table[:, 0], "test")
    azip, dzip = (loadmat(shared_data / "zipdata" / f"{n}.mat")[n] for n in ("azip", "dzip"))
    assert_holds(shared_data / "zipdata", azip.T.reshape(-1, 16, 16), dzip[0])
    content = gzip.decompress((shared_data / "mnist" / "t10k-images-idx3-ubyte.gz").read_bytes())
    data = load_dataset(shared_data / "mnist", "test")
    assert data.images.tobytes() == content[16:]
    assert data.labels[:5].tolist() == [7, 2, 1, 0, 4]


def test_a_subfolder_for_each_class(tmp_path):
    save_pictures(tmp_path)
    for stray in (".DS_Store", "3/Thumbs.db", "3/._0.png", "data.txt", "__MACOSX/3/a.png"):
        write(tmp_path / stray, b"\0\1")
    data = assert_holds(tmp_path, IMAGES[ORDER], LABELS[ORDER])
    assert data.names[:2] == ("0/7.png", "0/17.png")
    assert_holds(tmp_path / "0" / "7.png", IMAGES[7:8], None)
    assert_holds(tmp_path / "0", IMAGES[[7, 17]], None)


def test_folders_for_training_and_testing(tmp_path):
    save_pictures(tmp_path / "training")
    save_pictures(tmp_path / "testing", IMAGES[:2], LABELS[:2])
    assert_holds(tmp_path, IMAGES[ORDER], LABELS[ORDER])
    assert_holds(tmp_path, IMAGES[:2], LABELS[:2], "test")


def test_writers_do_not_pass_for_classes(tmp_path):
    save_pictures(tmp_path / "anna")
    save_pictures(tmp_path / "ben")
    with pytest.raises(InputError, match="either could be the class"):
        load_dataset(tmp_path)


def test_labels_csv_and_pictures_of_any_size(tmp_path):
    Image.new("RGB", (1200, 600), (200, 200, 200)).save(tmp_path / "wide.jpg")
    tall = np.full((30, 15), 255, np.uint8)
    tall[5:25, 5:10] = 0
    Image.fromarray(tall).save(tmp_path / "tall.PNG")
    write(tmp_path / "labels.csv", "File;Text\nwide.jpg;007\ntall.PNG;1\n")
    for source in (tmp_path, tmp_path / "labels.csv"):
        data = load_dataset(source, shape=(60, 60))
        assert data.labels.tolist() == ["007", "1"]
        assert (data.images[0] == 200).all()
        rows, columns = np.nonzero(data.images[1] < 128)
        assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == (40, 10)
    assert load_dataset(tmp_path).images.shape == (2, 64, 64)
    assert {path.name for path in stream_dataset(tmp_path).files} == {
        "labels.csv",
        "wide.jpg",
        "tall.PNG",
    }


def test_a_folder_of_tables(tmp_path):
    write(tmp_path / "mnist_train.csv", as_text(rows_of(IMAGES, LABELS)))
    write(tmp_path / "mnist_test.csv", as_text(rows_of(IMAGES[:7], LABELS[:7])))
    for stray in ("README.txt", "train.py", "digits.model", "predictions.csv", "test_notes.txt"):
        write(tmp_path / stray, "Some words\n")
    Image.fromarray(IMAGES[0]).save(tmp_path / "example.png")
    assert_holds(tmp_path, IMAGES[:7], LABELS[:7], "test")


def test_labels_in_a_file_of_any_name(tmp_path):
    pixels = write(tmp_path / "a.txt", as_text(rows_of(IMAGES), " "))
    answers = write(tmp_path / "b.txt", as_text(LABELS[:, None]))
    assert_holds(pixels, IMAGES, None)
    assert_holds(pixels, IMAGES, LABELS, labels=answers)
    assert answers in stream_dataset(pixels, labels=answers).files


def test_labels_beside_a_table_with_a_column_of_ones(tmp_path):
    table = write(tmp_path / "train.csv", as_text(rows_of(IMAGES, np.ones(20, int))))
    write(tmp_path / "train_labels.csv", as_text(LABELS[:, None]))
    assert_holds(table, IMAGES, LABELS)
    assert_holds(table, IMAGES, [1] * 20, label_column="first")


def test_predictions_are_not_labels(tmp_path):
    write(tmp_path / "train_label_last.csv", as_text(rows_of(IMAGES, LABELS, last=True)))
    write(tmp_path / "test.csv", as_text(rows_of(IMAGES)))
    write(tmp_path / "test_predictions.csv", as_text(LABELS[:, None]))
    assert_holds(tmp_path, IMAGES, LABELS)
    assert_holds(tmp_path, IMAGES, None, "test")


def test_nothing_there(tmp_path):
    with pytest.raises(InputError, match="no images"):
        load_dataset(tmp_path)
    with pytest.raises(InputError, match="no file or folder"):
        load_dataset(tmp_path / "missing")
