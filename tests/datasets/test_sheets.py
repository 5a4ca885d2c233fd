import numpy as np
import pytest
from PIL import Image

from eigendigit import load_dataset
from eigendigit.datasets.sheets import tiles_of
from tests.datasets.samples import as_text, assert_holds, digits, write

IMAGES, LABELS = digits(37, side=20)


def sheet_of(images, across, gutter=0):
    """Row by row, with blank tiles to fill the last."""
    height, width = np.add(images.shape[1:], gutter)
    sheet = Image.new("L", (across * width + gutter, -(-len(images) // across) * height + gutter))
    for number, image in enumerate(images):
        row, column = divmod(number, across)
        sheet.paste(Image.fromarray(image), (column * width + gutter, row * height + gutter))
    return np.asarray(sheet)


@pytest.mark.parametrize(("across", "gutter"), [(10, 0), (37, 0), (1, 0), (8, 2)])
@pytest.mark.parametrize("light", [False, True])
def test_a_sheet_is_cut_into_tiles(tmp_path, across, gutter, light):
    sheet = sheet_of(IMAGES, across, gutter)
    Image.fromarray(~sheet if light else sheet).save(tmp_path / "a.png")
    data = assert_holds(tmp_path / "a.png", ~IMAGES if light else IMAGES, None, shape="20x20")
    assert data.names[-1] == "a.png#37"


@pytest.mark.filterwarnings("error")
def test_a_sheet_that_does_not_divide_is_not_shrunk_in_silence(tmp_path):
    Image.fromarray(np.pad(sheet_of(IMAGES, 8), ((0, 3), (0, 7)))).save(tmp_path / "a.png")
    with pytest.warns(UserWarning, match="103×167, and does not divide into tiles of 20×20"):
        load_dataset(tmp_path / "a.png", shape="20x20")
    Image.fromarray(IMAGES[0]).resize((167, 103)).save(tmp_path / "one.png")
    assert len(load_dataset(tmp_path / "one.png", shape="20x20")) == 1


def test_a_sheet_as_an_array_with_labels_in_a_file(tmp_path):
    labels = write(tmp_path / "answers.txt", as_text(LABELS[:, None]))
    np.save(tmp_path / "a.npy", sheet_of(IMAGES, 5))
    Image.fromarray(sheet_of(IMAGES, 5)).save(tmp_path / "a.png")
    for name in ("a.npy", "a.png"):
        assert_holds(tmp_path / name, IMAGES, LABELS, shape="20x20", labels=labels)


def test_a_sheet_for_each_class(tmp_path):
    for label in range(10):
        (tmp_path / str(label)).mkdir()
        Image.fromarray(sheet_of(IMAGES[label == LABELS], 2)).save(tmp_path / f"{label}/a.png")
    order = np.argsort(LABELS, kind="stable")
    assert_holds(tmp_path, IMAGES[order], LABELS[order], shape="20x20")


def test_tiles_that_touch(public):
    images = np.uint8(127 * (public("usps", "test")[0][:200] + 1))
    np.testing.assert_array_equal(tiles_of(sheet_of(images, 20), (16, 16)), images)
    np.testing.assert_array_equal(tiles_of(sheet_of(digits()[0], 8), (8, 8)), digits()[0])


@pytest.mark.parametrize("side", [40, 60, 200])
def test_one_large_digit_is_scaled_and_not_cut(tmp_path, side):
    large = [Image.fromarray(image).resize((side, side)) for image in digits(100, side=20)[0]]
    assert all(tiles_of(np.asarray(picture), (20, 20)) is None for picture in large)
    large[0].save(tmp_path / "a.png")
    assert load_dataset(tmp_path / "a.png", shape="20x20").images.shape == (1, 20, 20)
