import numpy as np
import pytest

from eigendigit import Dataset, InputError
from eigendigit.study.material import gather
from tests.datasets.samples import as_text, digits, rows_of, write

IMAGES, LABELS = digits(100)


@pytest.mark.parametrize(("size", "count"), [(None, 70), (0.25, 25), (90, 90)])
def test_the_first_rows_train(size, count):
    material = gather(Dataset(IMAGES, LABELS, "test"), train_size=size)
    np.testing.assert_array_equal(material.train.images, IMAGES[:count])
    np.testing.assert_array_equal(material.test.labels, LABELS[count:])


@pytest.mark.parametrize(
    "labels",
    [np.arange(100) // 10, 9 - np.arange(100) // 10, np.repeat([0, 1, 2, 3, 4, 0, 6, 7, 8, 9], 10)],
)
def test_a_sorted_file_is_shuffled_by_class(labels):
    material, again = (gather(Dataset(IMAGES, labels, "test")) for _ in range(2))
    assert (10 * np.bincount(material.train.labels) == 7 * np.bincount(labels)).all()
    assert sorted([*material.train.numbers, *material.test.numbers]) == list(range(1, 101))
    np.testing.assert_array_equal(material.test.images, IMAGES[material.test.numbers - 1])
    np.testing.assert_array_equal(material.test.numbers, again.test.numbers)
    assert "sorted by class" in material.notes[-1]


@pytest.mark.parametrize("size", [0, 100, 2.5, -1, 0.001, float("nan")])
def test_a_size_that_divides_nothing(size):
    with pytest.raises(InputError, match="--train-size"):
        gather(Dataset(IMAGES, LABELS, "test"), train_size=size)


def test_two_splits(tmp_path):
    train = write(tmp_path / "train.csv", as_text(rows_of(IMAGES, LABELS)))
    test = write(tmp_path / "test.csv", as_text(rows_of(IMAGES[:9])))
    assert len(gather(tmp_path).test) == 30  # Kaggle's test file has no labels
    write(test, as_text(rows_of(IMAGES[:9], LABELS[:9])))
    assert len(gather(tmp_path).test) == len(gather(train, test).test) == 9
    with pytest.raises(InputError, match="there is a test set"):
        gather(tmp_path, train_size=0.5)


@pytest.mark.parametrize(
    ("labels", "message"),
    [(None, "needs labels"), (np.ones(300, int), "two classes"), (np.arange(300), "at most 200")],
)
def test_unusable_labels(labels, message):
    with pytest.raises(InputError, match=message):
        gather(Dataset(digits(300)[0], labels, "test"))


def test_shrinking_averages():
    large = IMAGES.repeat(3, axis=1).repeat(3, axis=2).astype(np.int64)
    with pytest.warns(UserWarning, match="24×24 to 8×8"):
        material = gather(Dataset(large, LABELS, "test")).shrunk(8)
    np.testing.assert_allclose(material.test.images, IMAGES[70:], atol=1e-4)
