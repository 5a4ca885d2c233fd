import numpy as np
import pandas
import pytest
from PIL import Image
from scipy.io import savemat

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


@pytest.mark.parametrize("place", ["first", "last"])
@pytest.mark.parametrize(("count", "classes"), [(100, 10), (1300, 10), (60, 2), (60, 17)])
def test_one_hot_columns(tmp_path, place, count, classes):
    """With 17 classes, a row of 8×8 pixels and its labels could pass for a 9×9 image."""
    images, labels = (digits(count)[0] > 100).astype(int), np.arange(count) * classes // count
    hot = np.eye(classes, dtype=int)[labels]
    path = write(tmp_path / "a.data", as_text(rows_of(images, hot, place == "last"), " "))
    assert "one-hot labels" in assert_holds(path, images, labels).layout
    assert_holds(path, images, labels, label_column=place)


@pytest.mark.parametrize("labels", [LABELS + 11, np.array(list("abcdefghij"))[LABELS]])
def test_one_hot_columns_as_pandas_names_them(tmp_path, labels):
    frame = pandas.DataFrame(rows_of(IMAGES)).add_prefix("pixel").assign(label=labels)
    pandas.get_dummies(frame, columns=["label"]).to_csv(tmp_path / "a.csv")
    assert_holds(tmp_path / "a.csv", IMAGES, labels)


def test_one_hot_columns_named_by_plain_numbers(tmp_path):
    labels = np.array([3, 5, 8])[LABELS % 3]
    pixels = pandas.DataFrame(rows_of(IMAGES)).add_prefix("pixel")
    pixels.join(pandas.get_dummies(labels, dtype=int)).to_csv(tmp_path / "a.csv", index=False)
    assert_holds(tmp_path / "a.csv", IMAGES, labels)


@pytest.mark.parametrize("prefix", ["", "column_"])
@pytest.mark.parametrize("last", [True, False])
def test_column_numbers_are_no_classes(tmp_path, prefix, last):
    frame = pandas.DataFrame(rows_of(IMAGES, np.eye(10, dtype=int)[LABELS], last))
    frame.rename(columns=lambda at: f"{prefix}{at + 1}").to_csv(tmp_path / "a.csv", index=False)
    assert_holds(tmp_path / "a.csv", IMAGES, LABELS)


def test_a_row_with_two_hot_columns_is_named(tmp_path):
    hot = np.eye(10, dtype=int)[LABELS]
    hot[6] = 1
    with pytest.raises(InputError, match="one-hot labels of image 7"):
        load_dataset(write(tmp_path / "a.csv", as_text(rows_of(IMAGES, hot, last=True))))


@pytest.mark.parametrize("order", ["nhwc", "nchw", "hwcn"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_colour_stacks_become_grey(tmp_path, order, mode):
    tint = np.random.default_rng(0).random((len(IMAGES), 1, 1, 3))
    pictures = [Image.fromarray(each) for each in (IMAGES[..., None] * tint).astype(np.uint8)]
    stack = np.einsum(f"nhwc->{order}", [picture.convert(mode) for picture in pictures])
    savemat(tmp_path / "a.mat", {"X": stack, "y": LABELS[:, None]})
    np.save(tmp_path / "b.npy", stack)
    for name in ("a.mat", "b.npy"):
        images = load_dataset(tmp_path / name).images
        assert images.dtype == np.uint8
        np.testing.assert_allclose(images / 1, [p.convert("L") for p in pictures], atol=1)


@pytest.mark.parametrize("size", [(64, 64), (28, 28), (64, 49), (65, 80)])
def test_a_lone_picture_is_one_image(tmp_path, size):
    picture = np.asarray(Image.fromarray(IMAGES[0]).resize(size))
    for stored in (picture, np.dstack([picture] * 3)):
        np.save(tmp_path / "a.npy", stored)
        assert_holds(tmp_path / "a.npy", picture[None], None)
    assert_holds(write(tmp_path / "a.csv", as_text(picture)), picture[None], None)


def test_a_few_or_repeated_images_are_no_lone_picture(tmp_path):
    images = digits(50, side=20)[0]
    np.save(tmp_path / "a.npy", np.moveaxis(images[:3], 0, -1))
    assert_holds(tmp_path / "a.npy", images[:3], None)
    np.save(tmp_path / "a.npy", rows_of(images.repeat(7, axis=0)))
    assert_holds(tmp_path / "a.npy", images.repeat(7, axis=0), None)
    ramps = np.arange(160).reshape(10, 4, 4)
    for stored in (ramps, rows_of(ramps)):
        np.save(tmp_path / "a.npy", stored)
        assert_holds(tmp_path / "a.npy", ramps, None)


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
    "options",
    [
        {"shape": "28"},
        {"shape": (0, 3)},
        {"label_column": 0},
        {"split": "valid"},
        {"index_base": 2},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError, match="must be"):
        load_dataset("digits", **options)
