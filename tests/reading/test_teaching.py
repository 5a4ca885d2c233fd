import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import eigendigit as ed

RELEASED = Path(__file__).parents[1] / "recognition" / "taught-0.1.0.safetensors"


def picture(text, size=50):
    image = Image.new("L", (size * (len(text) + 1), 2 * size), 240)
    ImageDraw.Draw(image).text((size // 2, size // 3), text, 20, ImageFont.load_default(size))
    return np.array(image)


def read(pictures, model=None):
    return [field.text for field in ed.read(list(pictures), layout="number", model=model)]


def numbers(count, seed):
    digits = np.random.default_rng(seed).choice(list("01234567789"), (count, 3))
    return ["".join(row) for row in digits]


@pytest.fixture(scope="module")
def taught():
    """A hand that writes 7 as K, with points that the labels leave out, and two wrong labels."""
    texts = numbers(24, 0)
    pictures = [picture(f"{text[0]}.{text[1:]}".replace("7", "K")) for text in texts]
    examples = [*zip(pictures, texts, strict=True), (picture("2586"), "40"), (picture("3"), "n/a")]
    return ed.teach([*examples, (picture("650"), "924"), (picture(" "), "5")])


def test_a_new_form_is_learnt_from_text_alone(taught):
    texts = ["7", "172", "9077"]
    pictures = [picture(text.replace("7", "K"), 44) for text in texts]
    assert not set(read(pictures)) & set(texts)
    assert read(pictures, taught.reader) == texts
    assert taught.before + 0.2 < taught.after <= 24 / 28
    assert taught.better


def test_old_forms_and_marks_are_still_read(taught):
    texts = ["1.6", "7,5", "-0.4", "0.27", "650"]
    assert read(map(picture, texts), taught.reader) == texts


def test_unusable_examples_and_wrong_labels_are_named(taught):
    assert (taught.count, taught.unread, taught.doubted) == (28, (25, 27), (24, 26))


def test_teaching_again_keeps_the_first_lesson(taught):
    again = ed.teach([(picture(text), text) for text in numbers(6, 1)], taught.reader)
    assert read([picture("1K2")], again.reader) == ["172"]


def test_accuracy_is_measured_on_held_back_pictures():
    """Labels that follow no rule can be learnt by heart, but not for pictures held back."""
    examples = [(picture(letter), str(i)) for i, letter in enumerate("AKMWXhkm")]
    assert ed.teach(examples * 3).after <= 1 / 8


@pytest.mark.parametrize(("label", "cause"), [("12", "at least 5"), (["12"], "as a string")])
def test_bad_examples_are_refused(label, cause):
    with pytest.raises(ed.InputError, match=cause):
        ed.teach([(picture("12"), label)])


def test_the_command(tmp_path, command):
    texts = ["007", "0420", "15", "38", "96", "250"]
    for text in texts:
        Image.fromarray(picture(text)).save(tmp_path / f"{text}.png")
    labels, model = tmp_path / "labels.csv", tmp_path / "mine.safetensors"
    with labels.open("w", newline="") as file:
        csv.writer(file).writerows([("file", "text"), *((f"{t}.png", t) for t in texts)])

    said = command("teach", labels, "-o", model, "--model", RELEASED).stdout
    assert said.count("100.0%") == 2
    assert "no better" in said
    assert read([tmp_path / "007.png"], model) == ["007"]

    assert "also an input" in command("teach", labels, "-o", labels, fails=True).stderr
    before = model.read_bytes()
    (tmp_path / "15.png").write_text("not a picture")
    assert "row 4" in command("teach", labels, "-o", model, fails=True).stderr
    (tmp_path / "0420.png").unlink()
    assert "row 3" in command("teach", labels, "-o", model, fails=True).stderr.lower()
    assert model.read_bytes() == before


def test_any_picture_and_labels_from_a_table_of_floats(tmp_path):
    Image.fromarray(picture("2250")).save(tmp_path / "a.png")
    pictures = [tmp_path / "a.png", str(tmp_path / "a.png"), (tmp_path / "a.png").read_bytes()]
    pictures += [Image.fromarray(picture("38")), picture("15"), picture("5.0"), picture("7.5")]
    result = ed.teach(zip(pictures, ["2250.0", 2250.0, 2250, "38.0", 15.0, 5.0, 7.5], strict=True))
    assert (result.before, result.after, result.unread, result.doubted) == (1, 1, (), ())
    assert read([picture("2250"), picture("5.0")], result.reader) == ["2250", "5.0"]


def test_a_stack_of_pictures_is_not_one_example():
    with pytest.raises(ed.InputError, match=r"Example 1: .*several pages"):
        ed.teach([(picture("1"), "1"), (np.stack([picture("2")] * 2), "2")])


def test_words_and_signs_that_no_example_had_are_not_forgotten(taught):
    assert read(map(picture, ["9/50", "14:34", "Name"]), taught.reader) == ["9/50", "14:34", ""]


def test_labels_that_have_slipped_a_row_change_nothing():
    texts = ["15", "380", "96", "2507", "44"]
    result = ed.teach(zip(map(picture, texts), texts[1:] + texts[:1], strict=True))
    assert (result.before, result.after) == (0, 0)
    assert list(ed.read(picture("15"), model=result.reader)) == list(ed.read(picture("15")))


def test_what_the_base_has_been_taught_does_not_count_in_its_scores(taught):
    examples = [(picture(text), text) for text in numbers(5, 2)] + [(picture("W"), "3")]
    result = ed.teach(examples, taught.reader, known=range(5))
    assert (result.count, result.before, result.after) == (6, 0, 0)
