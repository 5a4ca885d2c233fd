import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy.io import savemat

from eigendigit import InputError, load_dataset, stream_dataset
from eigendigit.datasets.upright import Votes
from tests.datasets.samples import as_text, assert_holds, digits, rows_of, write


def sideways(images):
    return images.transpose(0, 2, 1)


def test_a_matlab_course_file(tmp_path):
    images, labels = digits(500, side=20)
    order = np.argsort(labels, kind="stable")
    images, labels, path = images[order] / 255, labels[order], tmp_path / "ex3.mat"
    savemat(path, {"X": rows_of(sideways(images)), "y": labels[:, None]})
    with pytest.raises(InputError, match="upright with --transpose"):
        load_dataset(path)
    assert_holds(path, images, labels, transpose=True)
    assert_holds(path, sideways(images), labels, transpose=False)


def test_a_sorted_stream_is_told_once_enough_digits_have_passed(tmp_path):
    images, labels = digits(1790)
    table = rows_of(sideways(images[np.argsort(labels)].repeat(3, axis=0)))
    with pytest.raises(InputError, match="--transpose"):
        list(stream_dataset(write(tmp_path / "a.csv", as_text(table))).batches(100))


def test_two_digits_are_told_by_their_labels(tmp_path):
    images, labels = digits(600)
    chosen = np.isin(labels, [2, 7])
    np.savez(tmp_path / "a.npz", x=sideways(images[chosen]), y=labels[chosen])
    with pytest.raises(InputError, match="--transpose"):
        load_dataset(tmp_path / "a.npz")


def test_emnist_that_someone_has_set_upright(tmp_path):
    np.save(tmp_path / "emnist.npy", digits(100)[0])
    with pytest.raises(InputError, match="upright already"):
        load_dataset(tmp_path / "emnist.npy")


@pytest.mark.parametrize("name", ["mnist", "usps"])
def test_real_digits_of_either_polarity(public, name):
    images, labels = public(name, "test")
    for start in range(0, 2000, 200):
        some = images[start : start + 200]
        for shown in (some, some.max() - some):
            assert Votes().plus(sideways(shown), None).say_sideways
            assert not Votes().plus(shown, None).say_sideways
    for digit in range(10):
        assert not Votes().plus(images[labels == digit], labels[labels == digit]).say_sideways


@pytest.mark.parametrize(
    "file",
    ["other-scripts/persian_test.npz", "other-scripts/bangla_test.npz", "symbols/nondigits.npz"],
)
def test_other_scripts_and_signs_pass(shared_data, file):
    data = load_dataset(shared_data / file)
    rng = np.random.default_rng(0)
    for _ in range(30):
        chosen = np.flatnonzero(np.isin(data.labels, rng.choice(8, rng.integers(1, 9))))
        chosen = rng.choice(chosen, rng.integers(10, 100))
        assert not Votes().plus(data.images[chosen], data.labels[chosen]).say_sideways


def test_letters_and_shapes_pass_either_way():
    def drawn(draw):
        picture = Image.new("L", (28, 28))
        draw(ImageDraw.Draw(picture))
        return np.asarray(picture)

    font, rng = ImageFont.load_default(22), np.random.default_rng(0)
    shoe = np.array([(1, 17), (14, 11), (26, 11), (27, 19), (1, 20)])
    letters = [
        drawn(lambda d, c=c: d.text((14, 14), chr(c), 255, font, "mm")) for c in range(65, 123)
    ]
    shoes = [
        drawn(lambda d: d.polygon((shoe + rng.normal(0, 1, shoe.shape)).ravel().tolist(), 200))
        for _ in range(50)
    ]
    for images in map(np.stack, (letters, shoes)):
        assert not Votes().plus(images, None).say_sideways
        assert not Votes().plus(sideways(images), None).say_sideways
