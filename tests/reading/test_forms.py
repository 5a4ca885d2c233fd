import io
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image

import eigendigit as ed
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.form_file import form_of
from eigendigit.page.forms.cells import printed_boxes
from eigendigit.reading.job import Job
from tests.page.drawing import line, paper, write
from tests.reading.drawn_form import BOXES, LABELS, TEXTS, form, photo, sheet, typed
from tests.reading.samples import EXAMPLES, PAGE

VALUES = {name: int(text) for name, text in TEXTS.items()}
QUIZ, QUIZZES = EXAMPLES / "quiz/form.toml", EXAMPLES / "quiz/copies"
SUM = {"sum": ["apples", "pears"], "equals": "total"}
BLANK_FORM = form()


def read(picture, of=BLANK_FORM):
    return {field.name: field for field in ed.read(picture, form=of)}


def values(fields):
    return {name: field.value for name, field in fields.items()}


def without(name):
    return sheet(TEXTS | {name: ""})


@pytest.mark.parametrize(
    "view",
    [
        {"degrees": 90},
        {"degrees": 183, "scale": 1.6},
        {"degrees": -37, "slant": 0.3},
        {"bend": 14, "scale": 0.7},
        {"blur": 1.8},
    ],
    ids=str,
)
def test_a_copy_is_read_however_it_was_photographed(view):
    assert values(read(photo(sheet(), **view))) == VALUES


def test_boxes_are_in_the_copys_pixels():
    found = read(np.rot90(sheet()))["total"]
    left, top, right, bottom = BOXES["total"]
    assert np.allclose(found.box, (top, 700 - right, bottom, 700 - left), atol=3)
    assert (found.form, found.column, found.status) == ("orchard", 6, "ok")


def test_print_is_not_writing():
    fields = read(photo(sheet({"apples": "23", "pears": "4"}), 3))
    assert [field.status for field in fields.values()] == ["blank"] * 3 + ["ok"] * 2 + ["blank"]


def test_the_references_writing_does_no_harm_even_where_a_digit_is_the_same():
    filled = form(
        sheet({"comb": "457", "dotted": "1", "labelled": "70", "apples": "2", "total": "5"})
    )
    assert values(read(photo(sheet(), 2), filled)) == VALUES
    assert read(photo(without("total")), filled)["total"].status == "blank"


def test_the_reference_is_a_copy_too():
    found = values(read(photo(sheet(), 5), form(sheet())))
    assert found | {"labelled": 72} == VALUES  # there, nothing tells its label from writing


@pytest.mark.parametrize(
    "other",
    [
        lambda: sheet(lower=60),
        lambda: sheet(labels=[*LABELS[:3], LABELS[4], LABELS[3], LABELS[5]]),
        lambda: np.vstack([sheet()[:110], sheet()[:109:-1]]),
        lambda: paper(300, 200),
        lambda: PAGE,
    ],
    ids=["a row lower", "labels swapped", "the heading alone", "empty", "no form"],
)
def test_another_printing_does_not_match(other):
    (field,) = ed.read(other(), form=BLANK_FORM)
    assert (field.status, field.name, field.doubts) == ("review", None, (Doubt.NO_MATCH,))
    assert "does not match" in field.reason


def test_a_field_that_is_cut_off_or_hidden_is_not_blank():
    page = sheet()[:535].copy()
    page[285:375, 285:580] = 240
    fields = read(page)
    assert Doubt.OUTSIDE in fields["total"].doubts
    assert fields["labelled"].doubts == (Doubt.ADRIFT,)
    assert (fields["apples"].value, fields["apples"].status) == (23, "ok")


def test_each_page_takes_its_own_form():
    fields = ed.read([QUIZZES / "1.jpg", sheet()], form=[BLANK_FORM, QUIZ])
    assert [field.form for field in fields] == ["quiz"] * 8 + ["orchard"] * 6


def test_writing_that_overflows_is_kept():
    page = write(sheet(TEXTS | {"dotted": "", "pears": ""}), "357", 462, 226, 36)
    fields = read(write(page, "42", 412, 472, 36))
    assert (fields["dotted"].value, fields["pears"].value) == (357, 42)
    assert fields["dotted"].box[2] > 535


def test_writing_beside_an_empty_place_is_not_lost():
    assert read(write(without("dotted"), "35", 523, 226, 36))["dotted"].status == "review"


@pytest.mark.parametrize(
    "draw",
    [
        lambda page: line(line(page, 316, 145, 344, 177), 344, 145, 316, 177),
        lambda page: cv2.circle(page, (330, 160), 11, 30, -1),
        lambda page: line(page, 316, 160, 344, 159),
    ],
    ids=["cross", "blob", "dash"],
)
def test_fillers_are_not_digits(draw):
    found = read(draw(sheet(TEXTS | {"comb": "27"})))["comb"]
    assert (found.text, found.status) == ("27", "ok")


def test_a_dash_is_a_sign_only_where_the_range_allows_one():
    page = sheet(TEXTS | {"apples": "-23", "pears": "-23", "total": "-23"})
    fields = read(page, form(apples={"range": [-50, 50]}, pears={"range": [0, 50]}))
    assert (fields["apples"].value, fields["pears"].value) == (-23, 23)
    assert Doubt.FILLER in fields["total"].doubts


def test_a_correction_a_lone_dash_and_a_blot_are_to_review():
    page = write(sheet(TEXTS | {"apples": "-", "total": ""}), "35", 410, 312, 36)
    line(page, 312, 328, 388, 332), line(page, 312, 336, 388, 326)
    fields = read(cv2.circle(page, (380, 550), 22, 30, -1))
    assert [fields[name].status for name in ("labelled", "apples", "total")] == ["review"] * 3


def test_kinds_give_values_and_rules_object():
    kinds = form(
        comb={"kind": "id", "allowed": ["027", "113"]},
        dotted={"kind": "time"},
        labelled={"kind": "picture"},
        apples={"kind": "decimal"},
        pears={"required": True},
        total={"range": [0, 20]},
    )
    page = sheet(TEXTS | {"comb": "027", "dotted": "1435", "apples": "2.5", "pears": ""})
    fields = read(np.rot90(page), kinds)
    assert list(values(fields).values()) == ["027", "14:35", None, 2.5, None, 27]
    assert fields["pears"].doubts == (Doubt.REQUIRED,)
    assert fields["total"].reason == "outside the range 0 to 20"
    width, height = Image.open(io.BytesIO(fields["labelled"].picture)).size
    assert (fields["labelled"].status, width > 3 * height) == ("word", True)


def test_a_failed_check_flags_its_fields_and_changes_none():
    checked = form(checks=[SUM])
    assert {field.status for field in read(sheet(), checked).values()} == {"ok"}
    fields = read(sheet(TEXTS | {"pears": ""}), checked)
    assert [name for name in fields if Doubt.SUM in fields[name].doubts] == list(BOXES)[3:]
    assert fields["total"].reason == "the parts add up to 23, but the total is 27"


def test_a_repeated_id_is_to_review():
    ids = form(comb={"kind": "id"}, dotted={"kind": "id", "unique": False})
    flagged = [
        f for f in ed.read([sheet(), photo(sheet())], form=ids) if Doubt.DUPLICATE in f.doubts
    ]
    assert [(f.file, f.name, f.status) for f in flagged] == [("<image 2>", "comb", "review")]


def test_a_picture_without_print_is_refused_at_once():
    with pytest.raises(ed.InputError, match="too little print"):
        next(ed.read(sheet(), form=form(paper(760, 700))))


def test_a_form_takes_no_layout_or_rules():
    for options in ({"layout": "table"}, {"pattern": "##"}):
        with pytest.raises(ed.InputError, match="form's file"):
            ed.read(PAGE, form=QUIZ, **options)


def test_a_job_carries_its_forms():
    job = Job.of(forms=QUIZ)
    assert pickle.loads(pickle.dumps(job.forms)) == job.forms
    assert job.forms[0].field_named("student").roster[:2] == ("1041", "1042")


def test_the_example_is_read_alike_on_threads_processes_and_a_cluster(cluster):
    here = list(ed.read(QUIZZES, form=QUIZ))
    last = [None, "1063", "2027-03-15", 10, 2, 8, 7.5, 27.5]
    assert [field.value for field in here[-8:]] == last
    assert {field.file[-5:] for field in here if field.status == "review"} == {"3.jpg"}
    assert list(ed.read(QUIZZES, form=QUIZ, workers="processes")) == here
    assert list(ed.read(QUIZZES, form=QUIZ, scheduler=cluster)) == here


def test_a_large_photo_of_small_boxes_is_decoded_in_full():
    page = np.full((3300, 3300), 240, np.uint8)
    page[1000:1760, 1000:1700] = sheet()
    typed(page, "elsewhere", 100, 100)
    fields = read(cv2.imencode(".jpg", page)[1].tobytes())
    assert values(fields) == VALUES
    assert np.allclose(fields["total"].box, np.add(BOXES["total"], 1000), atol=4)


def test_a_pdfs_page_may_be_the_picture():
    pages, content = [Image.new("L", (50, 50)), Image.fromarray(sheet({}))], io.BytesIO()
    pages[0].save(content, "PDF", save_all=True, append_images=pages[1:])
    fields = {"total": {"box": list(BOXES["total"]), "kind": "integer"}}
    second = form_of({"picture": "a.pdf", "page": 2, "fields": fields}, content.getvalue())
    assert values(read(sheet(), second)) == {"total": 27}


def test_printed_boxes_are_offered_singly_and_as_a_comb():
    offered = np.array(printed_boxes(sheet()))
    for edges in [*(BOXES[name] for name in BOXES if name != "dotted"), (360, 130, 420, 190)]:
        assert np.abs(offered - edges).max(axis=1).min() <= 3
    assert len(offered) == 8


def test_a_digit_that_one_hand_wrote_alike_on_both_sheets_is_kept():
    filled = form(write(sheet({"apples": "2"}), "5", 362, 418, 30))
    page = write(sheet({"apples": "2", "pears": "4", "comb": "427"}), "7", 356, 406, 46)
    assert read(photo(page, blur=1.4), filled)["apples"].value == 27


def test_no_box_gives_an_error():
    random = np.random.default_rng(0)
    corners = np.sort(random.integers(0, 690, (12, 2, 2)), axis=1) + np.array([[0], [6]])
    boxes = [
        *corners.reshape(-1, 4).tolist(),
        [280, 100, 700, 760],
        [0, 0, 6, 6],
        [0, 754, 700, 760],
    ]
    kinds = "integer", "decimal", "id", "date", "time", "picture"
    fields = {f"f{at}": {"box": box, "kind": kinds[at % 6]} for at, box in enumerate(boxes)}
    for some in (dict(list(fields.items())[:12]), *({k: fields[k]} for k in ("f12", "f13", "f14"))):
        found = ed.read(sheet(), form=form_of({"picture": "x", "fields": some}, sheet({})))
        assert "error" not in {field.status for field in found}
