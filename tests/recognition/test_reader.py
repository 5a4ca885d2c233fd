import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import eigendigit as ed
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.rules import Rule
from eigendigit.recognition.storage import BUNDLED, load_reader

SIGNED = [".5", "+4.3", "9/50", "14:34", "12/05/27"]


def printed(text, size=60):
    """Ink in Pillow's own font, which the model was not trained on."""
    image = Image.new("L", (size * (len(text) + 1), 2 * size))
    ImageDraw.Draw(image).text((size // 2, size // 3), text, 255, ImageFont.load_default(size))
    return np.array(image)


def read_all(inks, rule=None):
    return list(ed.read([255 - ink for ink in inks], "number", columns=rule and {1: rule}))


def read(ink, rule=None):
    return read_all([ink], rule)[0]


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


@pytest.mark.parametrize("text", ["02138", "1.6", "7,5", "-0.4", "1,250.75", "9", *SIGNED])
@pytest.mark.parametrize("size", [24, 60, 900])
def test_numbers_keep_their_zeros_and_marks(text, size):
    assert read(printed(text, size)).text == text


def test_the_box_lies_on_the_writing():
    ink = printed("3058")
    left, top, wide, tall = cv2.boundingRect(ink)
    assert np.abs(np.subtract(read(ink).box, (left, top, left + wide, top + tall))).max() < tall / 3


@pytest.mark.parametrize(("gap", "least", "sure"), [(10, 0.92, 0.7), (-1, 0.8, 0.3)])
def test_unseen_writers_apart_and_touching(mnist, gap, least, sure):
    inks, texts = zip(*(written(mnist, rows, gap) for rows in np.arange(900).reshape(-1, 3)))  # noqa: B905
    readings = read_all(inks)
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


@pytest.mark.parametrize("ink", [np.zeros((40, 90)), np.zeros((9, 9)), np.full((2, 2), 255)])
def test_empty_paper_is_blank(ink):
    reading = read(ink.astype(np.uint8))
    assert (reading.text, reading.status) == ("", "blank")


@pytest.mark.parametrize(
    "word", ["Name", "Total", "absent", "N/A", "x", "A", "12 kg", "-", "?", "50%", "10g"]
)
def test_words_are_never_ok(word):
    assert read(printed(word)).status == "review"


@pytest.mark.parametrize("word", ["Name", "Total", "absent", "x"])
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
    rule = Rule(allowed=texts)
    free, steered = (
        sum(r.text == text for r, text in zip(read_all(inks, rules), texts, strict=True))
        for rules in (None, rule)
    )
    assert steered >= free + 5


def test_a_doubtful_field_keeps_its_rivals(mnist):
    inks, texts = zip(*(written(mnist, rows, -4) for rows in np.arange(600).reshape(-1, 4)))  # noqa: B905
    wrong = [(f, text) for f, text in zip(read_all(inks), texts, strict=True) if f.text != text]
    assert np.mean([text in dict(field.rivals) for field, text in wrong]) > 0.4
    for field, _ in wrong:
        chances = [rival.confidence for rival in field.rivals]
        assert chances == sorted(chances, reverse=True)
        assert field.confidence + sum(chances) <= 1.001
        assert field.text not in dict(field.rivals)


def with_mark(mnist, rows, mark, rng):
    """Test digits, of which the first or none stands before a drawn mark."""
    (first, one), (rest, more) = written(mnist, rows[:1], 9), written(mnist, rows[1:], 9)
    first, rest = (
        ink[:, cv2.boundingRect(ink)[0] :][:, : cv2.boundingRect(ink)[2]] for ink in (first, rest)
    )
    drawn = np.zeros((56, {"/": 44, "touching": 8}.get(mark, 24)), np.uint8)
    middle = drawn.shape[1] // 2
    if mark == "/":
        cv2.line(drawn, (36, rng.integers(1, 6)), (8, rng.integers(50, 55)), 255, 4, cv2.LINE_AA)
    for y in {":": (20, 40), "raised": (29,), "leading": (46,), "touching": (46,)}.get(mark, ()):
        cv2.circle(drawn, (middle, y), 4, 255, -1, cv2.LINE_AA)
    parts, one = ([drawn, rest], "") if mark == "leading" else ([first, drawn, rest], one)
    return np.pad(np.hstack(parts), 14), one + (mark if len(mark) == 1 else ".") + more


@pytest.mark.parametrize("mark", ["/", ":", "raised", "leading", "touching"])
def test_signs_and_points_among_unseen_digits(mnist, mark):
    rng = np.random.default_rng(0)
    made = [with_mark(mnist, rows, mark, rng) for rows in np.arange(300).reshape(-1, 3)]
    fields = read_all([ink for ink, _ in made])
    right = np.array([field.text == text for field, (_, text) in zip(fields, made, strict=True)])
    assert right.mean() >= 0.9
    assert sum(field.status == "ok" for field in np.array(fields)[~right]) <= 1


def test_a_power_is_not_one_more_digit():
    ink = printed("10 ")
    left, top, wide, _ = cv2.boundingRect(ink)
    two = printed("2", 36)
    x, y, across, down = cv2.boundingRect(two)
    ink[top - 4 : top - 4 + down, left + wide + 4 : left + wide + 4 + across] = two[y:, x:][
        :down, :across
    ]
    assert read(ink).status == "review"


@pytest.mark.parametrize("text", ["25      73", "4      7"])
def test_two_numbers_in_a_crop_are_not_one(text):
    assert Doubt.GAP in read(printed(text)).doubts


def test_light_ink_on_a_dark_crop_is_read():
    assert next(ed.read(printed("4725")[15:100], "number")).text == "4725"


def test_ink_as_light_as_its_paper_but_of_another_colour_is_read():
    share = printed("4725")[..., None] / 255
    picture = (1 - share) * (165, 165, 165) + share * (255, 120, 160)
    assert next(ed.read(picture.astype(np.uint8), "number")).text == "4725"


def drawn(*texts, size=(64, 200)):
    """Dark figures in OpenCV's font, each text at its (x, baseline)."""
    picture = np.full(size, 235, np.uint8)
    for text, *place in texts:
        cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 1.3, 20, 2, cv2.LINE_AA)
    return picture


NUMBERS = [str(number) for number in np.random.default_rng(0).integers(1000, 9999, 20)]


@pytest.mark.parametrize(
    "spoilt",
    [
        lambda text: drawn((text[:2] + ",", 10, 48), (text[2:], 230, 48), size=(64, 300)),
        lambda text: drawn(("-", 10, 48), (text, 170, 48), size=(64, 300)),
        lambda text: drawn(*((d, 10 + 120 * i, 48) for i, d in enumerate(text)), size=(64, 420)),
        lambda text: cv2.line(drawn((text, 40, 48)), (20, 36), (180, 36), 20, 2),
        lambda text: drawn((text + "-", 20, 48)),
    ],
    ids=["two numbers", "a far dash", "far apart", "struck", "a closing dash"],
)
def test_a_crop_that_is_not_one_plain_number_is_never_ok(spoilt):
    assert {field.status for field in ed.read(list(map(spoilt, NUMBERS)), "number")} == {"review"}


def test_a_digit_that_a_loose_crop_cuts_is_not_dropped_unnoticed():
    wholes = [drawn((text, 60, 68), size=(100, 240)) for text in NUMBERS]
    cut = [whole[:, : np.flatnonzero((whole < 128).any(axis=0))[-1] - 9] for whole in wholes]
    for field, text in zip(ed.read(cut, "number"), NUMBERS, strict=True):
        assert field.status == "review" or field.text == text


def test_a_highlighter_hides_no_digit():
    pictures = [np.dstack([drawn((text, 20, 48))] * 3) for text in NUMBERS]
    for picture in pictures:
        picture[:, 72:, 2] = 0
    assert [field.text for field in ed.read(pictures, "number")] == NUMBERS


def test_light_ink_that_fills_a_crop_is_read():
    fields = ed.read([235 - drawn((text, 20, 48)) for text in NUMBERS], "number")
    assert [field.text for field in fields] == NUMBERS


def test_fields_that_threads_share_come_back_in_their_order():
    texts = [str(7 ** (i % 6 + 1) + i) for i in range(40)]
    inks = [printed(text) for text in texts]
    seen = load_reader().recognise([~ink for ink in inks], inks)
    assert [one.verdict.text for one in seen] == texts


def test_a_plain_word_takes_one_look():
    inks = [printed("Name"), printed("Summe")]
    reader = load_reader()
    for seen in reader.recognise([~ink for ink in inks], inks):
        assert reader.judge(seen).doubts == (Doubt.NO_NUMBER,)
        assert (len(seen.evidence.looks), seen.evidence.second) == (1, {})
