import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import eigendigit as ed
from eigendigit.fields.rules import Rule
from eigendigit.recognition.storage import BUNDLED, load_reader


def printed(text, size=60):
    """Ink in Pillow's own font, which the model was not trained on."""
    image = Image.new("L", (size * (len(text) + 1), 2 * size))
    ImageDraw.Draw(image).text((size // 2, size // 3), text, 255, ImageFont.load_default(size))
    return np.array(image)


def read(ink, rule=None):
    return load_reader().read([ink], [rule])[0]


@pytest.fixture(scope="module")
def mnist(shared_data):
    return ed.load_dataset(shared_data / "mnist", split="test")


def written(mnist, rows, gap):
    """Test digits side by side, `gap` pixels apart where they come closest."""
    ink = np.zeros((56, 56 * len(rows) + 60), np.uint8)
    for row in rows:
        digit = cv2.resize(mnist.images[row], (56, 56))
        solid, there = digit > 128, ink > 128
        ends = np.where(there.any(axis=1), ink.shape[1] - there[:, ::-1].argmax(axis=1), 0)
        left = max(0, (ends - solid.argmax(axis=1))[solid.any(axis=1)].max() + gap)
        np.maximum(ink[:, left : left + 56], digit, out=ink[:, left : left + 56])
    return ink, "".join(str(mnist.labels[row]) for row in rows)


def test_the_bundled_model_is_small():
    assert BUNDLED.stat().st_size < 10_000_000


@pytest.mark.parametrize("text", ["02138", "1.6", "7,5", "-0.4", "1,250.75", "9"])
@pytest.mark.parametrize("size", [24, 60, 900])
def test_numbers_keep_their_zeros_and_marks(text, size):
    reading = read(printed(text, size))
    assert reading.text == text
    assert "".join(glyph.text for glyph in reading.glyphs) == text


def test_glyph_boxes_lie_on_their_digits():
    ink = printed("3 8")
    _, _, stats, _ = cv2.connectedComponentsWithStats((ink > 128).view(np.uint8))
    boxes = sorted((x, y, x + w, y + h) for x, y, w, h, _ in stats[1:].tolist())
    assert np.abs(np.array([glyph.box for glyph in read(ink).glyphs]) - boxes).max() <= 3


@pytest.mark.parametrize(("gap", "least", "sure"), [(10, 0.92, 0.7), (-1, 0.55, 0)])
def test_unseen_writers_apart_and_touching(mnist, gap, least, sure):
    inks, texts = zip(*(written(mnist, rows, gap) for rows in np.arange(900).reshape(-1, 3)))  # noqa: B905
    readings = load_reader().read(inks)
    right = np.array([reading.text for reading in readings]) == texts
    ok = np.array([reading.status == "ok" for reading in readings])
    assert right.mean() > least
    assert ok.mean() > sure
    assert (ok & ~right).sum() <= 3
    assert np.mean([r.confidence for r in readings]) == pytest.approx(right.mean(), abs=0.06)


@pytest.mark.parametrize(("height", "pen", "text"), [(45, 2, "1"), (600, 3, "1"), (80, 2, "111")])
def test_a_ruler_straight_stroke_is_a_one(height, pen, text):
    ink = np.zeros((height + 20, 2 * height), np.uint8)
    for place in range(len(text)):
        x = 10 + place * height // 2
        ink[10:-10, x : x + pen] = 255
    assert read(ink).text == text


def test_a_five_with_a_loose_top():
    ink = np.zeros((90, 90), np.uint8)
    body = np.array([(25, 28), (23, 44), (40, 43), (50, 54), (48, 68), (35, 76), (18, 72)])
    cv2.polylines(ink, [body, np.array([(33, 19), (66, 14)])], False, 255, 4, cv2.LINE_AA)
    assert read(ink).text == "5"


def test_a_speck_is_no_point_and_an_underline_no_digit():
    ink = printed("3 8")
    ink[74:76, 71:73] = 110
    ink[90:93, 25:120] = 255
    assert read(ink).text == "38"


def test_a_closing_mark_is_left_out_but_a_bare_dash_is_doubted():
    assert read(printed("25.")).text == read(printed("25.-")).text == "25"
    assert (read(printed("25-")).text, read(printed("25-")).status) == ("25", "review")


@pytest.mark.parametrize("ink", [np.zeros((0, 0)), np.zeros((9, 9)), np.full((2, 2), 255)])
def test_empty_paper_is_blank(ink):
    reading = read(ink.astype(np.uint8))
    assert (reading.text, reading.status) == ("", "blank")


@pytest.mark.parametrize("word", ["Name", "Total", "absent", "N/A", "x", "A", "12 kg", "-", "?"])
def test_words_are_never_ok(word):
    assert read(printed(word)).status == "review"


@pytest.mark.parametrize("word", ["Name", "absent", "x"])
def test_words_have_no_text(word):
    assert read(printed(word)).text == ""


@pytest.mark.parametrize("text", ["4", "25", "1890"])
@pytest.mark.parametrize("rise", [0, 14])
def test_struck_out_digits_are_never_ok(text, rise):
    ink = printed(text)
    left, top, wide, tall = cv2.boundingRect(ink)
    middle = top + tall // 2
    cv2.line(ink, (left - 12, middle + rise), (left + wide + 12, middle - rise), 255, 4)
    assert read(ink).status == "review"


@given(st.integers(1, 90), st.integers(1, 300), st.floats(0, 1), st.integers(1, 9))
def test_random_blots_are_read_without_fault_and_never_as_a_long_number(
    rows, columns, share, grain
):
    blots = np.random.default_rng(rows).random((rows, columns)) < share
    reading = read(np.kron(blots, np.full((grain, grain), 255)).astype(np.uint8))
    assert 0 <= reading.confidence <= 1
    assert reading.status != "ok" or len(reading.text) == 1


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (Rule("#{3}"), "pattern"),
        (Rule(range=(0, 12)), "range"),
        (Rule(allowed=["18", "10", "76"]), "list"),
    ],
)
def test_a_rule_never_forces_a_clear_number(rule, reason):
    reading = read(printed("16"), rule)
    assert (reading.text, reading.status) == ("16", "review")
    assert reason in reading.reason


def test_a_list_steers_doubtful_readings(mnist):
    inks, texts = zip(*(written(mnist, rows, -2) for rows in np.arange(600).reshape(-1, 4)))  # noqa: B905
    reader, rule = load_reader(), Rule(allowed=texts)
    free, steered = (
        sum(r.text == text for r, text in zip(reader.read(inks, rules), texts, strict=True))
        for rules in (None, [rule] * len(inks))
    )
    assert steered >= free + 5
