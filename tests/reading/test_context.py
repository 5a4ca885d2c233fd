"""Words, columns and a writer's hand as evidence. The pictures are synthetic."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import eigendigit as ed
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.reading.checking import Found
from eigendigit.reading.columns import weigh_column
from eigendigit.reading.words import find_words
from eigendigit.recognition import hand
from eigendigit.recognition.judging import Reading
from tests.page.drawing import STROKES, grid, paper, write

WIDE, TALL = 210, 70


def read(*rows, layout="table", **options):
    """The fields of a table with these rows, by row and column."""
    rows = [row.split() for row in rows]
    xs, ys = 40 + WIDE * np.arange(len(rows[0]) + 1), 40 + TALL * np.arange(len(rows) + 1)
    picture = paper(ys[-1] + 40, xs[-1] + 40)
    for (row, column), text in np.ndenumerate(rows):
        x, y = int(xs[column]) + 25, int(ys[row]) + 18
        if set(text) <= set(STROKES):
            write(picture, text, x, y, size=34)
        else:
            cv2.putText(picture, text, (x, y + 32), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 30, 2)
    picture = grid(picture, xs, ys) if layout == "table" else picture
    return {(f.row, f.column): f for f in ed.read(picture, layout, **options)}


def with_status(fields, status):
    return {place for place, field in fields.items() if field.status == status}


def test_headings_and_names_are_words_whatever_the_rule():
    rows = "Name Test Exam", "Maren 7 5", "Kumar 3 4", "Andrea 5 2"
    for rule in ({}, {"range": (0, 10)}, {"columns": {2: ed.Rule("#")}}):
        fields = read(*rows, **rule)
        assert with_status(fields, "word") == {(1, 1), (1, 2), (1, 3), (2, 1), (3, 1), (4, 1)}
        assert len(with_status(fields, "ok")) == 6
    picture = cv2.imdecode(np.frombuffer(fields[2, 1].picture, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert picture.shape[1] > 2 * picture.shape[0]
    assert picture.min() < 100


def test_a_word_among_numbers_is_to_review_and_so_is_a_number_among_words():
    fields = read("Maren 37 54", "Kumar away 43", "Andrea 52 27", "50 45 32")
    assert with_status(fields, "review") == {(2, 2), (4, 1)}
    assert (fields[4, 1].text, fields[4, 1].doubts[0]) == ("50", Doubt.AMONG_WORDS)


def test_headings_that_count_are_held_to_no_rule():
    fields = read("Name 2 3 4 Sum", "Maren 25 34 12 71", "Kumar 13 22 40 75", range=(10, 99))
    assert not with_status(fields, "review")
    assert (fields[1, 3].text, fields[1, 5].status) == ("3", "word")


def kinds(*rows):
    """What `find_words` makes of cells seen so: w is a word, a among words, h a heading."""
    cells = []
    for (row, column), text in np.ndenumerate([row.split() for row in rows]):
        seen = SimpleNamespace(verdict=SimpleNamespace(shares={str(text): 1}))
        reading = Reading(text.strip("?_"), 1, (Doubt.STRANGE,) * ("?" in text))
        cells.append(Found(1, row + 1, column + 1, None, reading, seen if text != "_" else None))
    found = find_words(dict(enumerate(cells)), ())
    letters = {i: letter for letter, some in zip("wah", found, strict=True) for i in some}
    marked = np.reshape([letters.get(i, ".") for i in range(len(cells))], (len(rows), -1))
    return " ".join(map("".join, marked))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param("? ?/? ?/? 7/? 4/? 3", "ww w. w. w. w.", id="a scrawl as the first mark"),
        pytest.param("? ? ?/? ? ?/? 7 2/? 4 2", "www w.. w.. w..", id="two of them"),
        pytest.param("? ? ?/_ ? ?/? 7 2/? 4 2", "www .ww w.. w..", id="two heading rows"),
        pytest.param("? ? ?/? ? 4/3 7 2/4 4 2", "www ... ... ...", id="a sure number beside them"),
        pytest.param("? ?1 ?2 ? ?/3 4 5 7 9", "wwwww .....", id="Test 1, Test 2"),
        pytest.param("? ? 02 02/3 4 7 2", "wwaa ....", id="O2 and CO2"),
        pytest.param("? 01 02 03 ?/3 4 7 2 9", "wwwww .....", id="Q1, Q2, Q3"),
        pytest.param("? 1 2 8 4/3 4 7 2 9", "whhah .....", id="a misread heading"),
        pytest.param("11 12 13 14 15/3 4 7 2 9", "..... .....", id="marks that count up"),
        pytest.param("? _ _/? ? ?/3 4 7", "w.. www ...", id="a title"),
        pytest.param("212 _ _ _ _/4 5 6 7 8/3 4 7 2 9", "a.... hhhhh .....", id="above years"),
        pytest.param("? 2/7? 3/? 4/? 2", "w. w. w. w.", id="Zoe as 7oe"),
        pytest.param("5? 2/7? 3/3? 4/? 2", ".. .. .. ..", id="kilograms"),
        pytest.param("? 2/0 3/1 4/? 2/5 7", "w. a. a. w. a.", id="the grades O, I and S"),
    ],
)
def test_what_is_a_word(rows, expected):
    assert kinds(*rows.split("/")) == expected


def test_a_clear_number_is_no_word_among_any_number_of_them():
    assert kinds(*["? 2"] * 300, "14 2").endswith("w. a.")


@pytest.mark.parametrize("layout", ["table", "page"])
def test_a_number_unlike_its_column_is_not_ok(layout):
    fields = read("31.7 45", "327 52", "30.5 37", layout=layout)
    assert with_status(fields, "review") == {(2, 1)}
    odd = fields[2, 1]
    assert (odd.text, odd.doubts[0], odd.rivals[0].text) == ("327", Doubt.ODD, "32.7")


def test_years_above_and_totals_below_are_not_odd():
    years, totals = "2020 2023 2027", "37.2 40.5 34.4"
    assert not with_status(read(years, *["3.2 2.5 1.4"] * 9, totals), "review")


def test_a_row_of_totals_is_apart_though_only_some_of_them_are_odd_in_their_columns():
    rows = [*["3.2 2.5 1.4"] * 8, "3.2 5.2 5.4", "3.2 5.2 5.4", "32.0 30.4 22.0"]
    assert not with_status(read(*rows), "review")


def test_a_total_that_fails_sends_its_row_to_review():
    fields = read("1042 23 14 37", "1057 20 25 45", "1073 31 22 54", total_column="last")
    assert with_status(fields, "review") == {(3, 2), (3, 3), (3, 4)}
    assert fields[3, 4].text == "54"
    assert fields[3, 4].reason == "the parts add up to 53, but the total is 54"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"columns": {3: ed.Rule("##")}}, "a rule for column 3, but only 2 columns"),
        ({"total_row": 4}, "a total with row 4, but only 2 rows"),
        ({"total_column": "2=3-5"}, "a total with column 5, but only 2 columns"),
    ],
)
def test_a_line_that_is_not_there_is_an_error(options, reason):
    [field] = read("23 14", "20 25", **options).values()
    assert field.status == "error"
    assert reason in field.reason


def in_column(reading, *others, rule=None):
    readings = [reading, *(Reading(text, 0.99) for text in others)]
    return weigh_column(readings, [rule] * len(readings))[0]


def test_the_usual_form_wins_a_close_call():
    close = Reading("328", 0.6, (Doubt.MARK,), (Rival("32.8", 0.39),))
    assert in_column(close, "31.7", "30.5").text == "32.8"
    assert in_column(close, "31,7", "30,5").text == "32,8"
    assert in_column(close, "317", "305").text == "328"
    assert in_column(close, "31.7", "30.5", rule=ed.Rule(range=(100, 400))).text == "328"


@pytest.mark.parametrize(
    ("text", "others", "is_odd"),
    [
        ("100", "85 72 90 64 77 58 93 81 69", False),
        ("2027", "352 72 816", False),
        ("138", "35 32 29 24 37 28 33 31 39", True),
        ("-31", "35 32 29 24 37 28 33 31 39", True),
        ("7.5", "7 8 6½ 9 5 8 7 6 9", False),
        (".86", "1.42 2.08 1.23 3.03 4.04 1.42 3.51 2.15 2.65", False),
        ("1,250.75", "980.10 870.00 640.25 712.30 990.00 815.40 777.70 903.15", False),
        ("28266", "20633 20479 20644 20911 20606 20921 20614 20102 20385", True),
        ("19266", "20633 20479 20644 20911 20606 20921 20614 20102 19385", False),
        ("2138", "02139 94305 10027 60637 08544 06520 14853 19104 27708", True),
    ],
)
def test_what_is_odd(text, others, is_odd):
    weighed = in_column(Reading(text, 0.99), *others.split())
    assert (weighed.text, Doubt.ODD in weighed.doubts) == (text, is_odd)


def test_scores_with_a_digit_left_out_are_those_of_a_fit_without_it():
    from sklearn.linear_model import Ridge

    random = np.random.default_rng(0)
    features, read = 50 * random.random((60, 12)), np.arange(60) % 10
    x = features - features.mean(axis=0)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    fit = Ridge(hand._RIDGE, fit_intercept=False).fit(x[1:], np.eye(10)[read[1:]])
    scores = fit.predict(x[:1])[0]
    leads = hand._leads(features, read, np.ones(60, bool))[0]
    assert leads == pytest.approx(scores - scores[0], abs=1e-5)


def test_a_page_reads_its_own_writers_digits_better(shared_data):
    from benchmarks.gate import sets
    from eigendigit.recognition.storage import load_reader

    reader, before, after = load_reader(None), 0, 0
    for writer in sets.DEVELOPMENT_WRITERS:
        crops = [c for c in sets.crops("european-digits", "development") if writer in c[0].parts]
        paths, truths = zip(*sets.sample(crops, 200), strict=True)
        greys = [np.pad(cv2.imread(str(path), 0), 4, mode="maximum") for path in paths]
        seen = reader.glance([cv2.resize(g, (12, 12), interpolation=cv2.INTER_AREA) for g in greys])
        alone = [reader.judge(one) for one in seen]
        together = hand.in_one_hand(alone, [one.evidence for one in seen], [None] * len(seen))
        before += sum(at.text != truth for at, truth in zip(alone, truths, strict=True))
        after += sum(at.text != truth for at, truth in zip(together, truths, strict=True))
    assert after < before
