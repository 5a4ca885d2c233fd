import numpy as np
import pytest

from eigendigit import InputError, load_dataset
from tests.datasets.samples import as_text, assert_holds, digits, rows_of, write

IMAGES, LABELS = digits(50, side=12)


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize("look", ["plain", "no border", "scanned", "noise", "two classes"])
def test_the_label_end_is_found(tmp_path, last, look):
    rng = np.random.default_rng(0)
    images = {
        "no border": digits(50)[0] // 15,
        "scanned": 255 - np.maximum(IMAGES, rng.integers(0, 9, IMAGES.shape)),
        "noise": rng.integers(0, 256, IMAGES.shape),
    }.get(look, IMAGES)
    labels = (LABELS == 3).astype(int) if look == "two classes" else LABELS
    assert_holds(write(tmp_path / "a.csv", as_text(rows_of(images, labels, last))), images, labels)


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize("side", [8, 12])
def test_a_sorted_file_that_starts_with_many_zeros(tmp_path, last, side):
    images, labels = np.tile(digits(50, side=side)[0], (60, 1, 1)), np.arange(3000) // 1200
    assert_holds(write(tmp_path / "a.csv", as_text(rows_of(images, labels, last))), images, labels)


def test_an_ambiguous_label_column(tmp_path):
    images = IMAGES.copy()
    images[:, -1, -1] = LABELS[::-1]
    path = write(tmp_path / "a.csv", as_text(rows_of(images, LABELS)))
    with pytest.raises(InputError, match="--label-column first or --label-column last"):
        load_dataset(path)
    assert_holds(path, images, LABELS, label_column="first")


def test_a_fraction_among_the_labels_does_not_move_them(tmp_path):
    path = write(tmp_path / "a.csv", as_text(rows_of(IMAGES, np.r_[LABELS[:-1], 2.5])))
    with pytest.raises(InputError, match=r"label of image 50 is 2\.5"):
        load_dataset(path)


@pytest.mark.parametrize("count", [100, 101, 50])
@pytest.mark.parametrize("columns", [False, True])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_square_count_of_images_misleads_nothing(tmp_path, count, columns, labelled):
    images, labels = digits(count, side=12)
    table = rows_of(images, labels if labelled else None)
    path = write(tmp_path / "a.csv", as_text(table.T if columns else table))
    assert_holds(path, images, labels if labelled else None)


@pytest.mark.parametrize("flat", [False, True])
def test_an_ambiguous_orientation(tmp_path, flat):
    images, labels = digits(64 if flat else 8)
    np.savez(
        tmp_path / "a.npz",
        images=np.moveaxis(rows_of(images) if flat else images, 0, -1),
        labels=labels,
    )
    with pytest.raises(InputError, match="--image-axis"):
        load_dataset(tmp_path / "a.npz")
    assert_holds(tmp_path / "a.npz", images, labels, image_axis="last")


@pytest.mark.parametrize("order", [slice(None), "by class"])
def test_oblong_images_need_a_shape(tmp_path, order):
    images, labels = digits(100, side=12)  # 100 rows would also pass for 10×10 images in columns
    order = np.argsort(labels) if order == "by class" else order
    images, labels = images[order, :, 1:], labels[order]
    path = write(tmp_path / "a.csv", as_text(rows_of(images, labels)))
    with pytest.raises(InputError, match=r"133 values a row.*--shape"):
        load_dataset(path)
    assert_holds(path, images, labels, shape="12x11")


def test_labels_must_match_in_number(tmp_path):
    np.savez(tmp_path / "a.npz", images=IMAGES, labels=LABELS[1:])
    with pytest.raises(InputError, match="49 labels"):
        load_dataset(tmp_path / "a.npz")
    images, labels = digits(1200)
    write(tmp_path / "images.csv", as_text(rows_of(images)))
    for count in (1199, 1201):
        write(tmp_path / "labels.csv", "label\n" + as_text(np.resize(labels, (count, 1))))
        with pytest.raises(InputError, match=f"{count:,} labels"):
            load_dataset(tmp_path / "images.csv")


@pytest.mark.parametrize(
    "options", [{"shape": "28"}, {"shape": (0, 3)}, {"label_column": 0}, {"split": "valid"}]
)
def test_bad_options(options):
    with pytest.raises(InputError, match="must be"):
        load_dataset("digits", **options)
