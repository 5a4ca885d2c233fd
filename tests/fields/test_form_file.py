import pytest
from PIL import Image

from eigendigit.base.errors import InputError
from eigendigit.fields.form_file import as_toml, describe, form_of, load_form, load_forms
from eigendigit.fields.sums import Sum

GOOD = """picture = "blank.png"
[fields.a]
box = [10, 10, 60, 40]
kind = "integer"
range = [0, inf]
[fields."Größe, =cm"]
box = [70, 10, 120.4, 40]
kind = "decimal"
[fields.who]
box = [10, 50, 90, 80]
kind = "id"
allowed = "class.csv:ID"
unique = false
[fields.day]
box = [100, 50, 190, 80]
kind = "date"
order = "dmy"
range = [2027-01-01, "31/12/2027"]
[[checks]]
sum = ["a"]
equals = "Größe, =cm"
within = 0.5
"""


@pytest.fixture
def save(tmp_path):
    (folder := tmp_path / "exam").mkdir()
    Image.new("L", (200, 100), 255).save(folder / "blank.png")
    (folder / "class.csv").write_text("Seat,ID\n1,007\n2,012\n")

    def write(text, name="form.toml", encoding="utf-8"):
        (folder / name).write_text(text, encoding)
        return folder / name

    return write


def test_a_form_is_loaded_with_the_files_beside_it(save):
    form = load_form(save(GOOD))
    assert (form.name, form.size, form.checks) == ("exam", (200, 100), (Sum((0,), 1, 0.5),))
    assert [file.name for file in form.files] == ["form.toml", "blank.png", "class.csv"]
    assert [field.range for field in form.fields[::3]] == [(0, None), ("2027-01-01", "2027-12-31")]
    assert (form.fields[1].box, form.fields[2].roster) == ((70, 10, 120, 40), ("007", "012"))


def test_it_is_the_same_written_back_or_saved_by_notepad(save):
    form = load_form(save(GOOD))
    assert load_form(save(as_toml(form), "again.toml")) == form
    assert load_form(save(GOOD.replace("\n", "\r\n"), encoding="utf-8-sig")) == form


def test_a_description_opens_no_file(save):
    form = load_form(save(GOOD))
    listed = describe(form)
    listed["fields"][form.fields[2].name]["allowed"] = ["007", "012"]
    assert form_of(listed, form.image).fields[2].roster == ("007", "012")
    with pytest.raises(InputError, match="is a list of values"):
        form_of(describe(form), form.image)


def test_forms_get_names_of_their_own(save):
    first, second = save(GOOD), save(GOOD.replace("0.5", "1"), "exam.toml")
    assert [form.name for form in load_forms([first, first, second])] == ["exam", "exam 2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "range = [0",
            "rnage = [0",
            "Field 'a': There is no key 'rnage' here. Did you mean 'range'",
        ),
        ("[[checks]]", "[[check]]", "no key 'check' here. Did you mean 'checks'"),
        ("[[checks]]", "[checks]", "two brackets"),
        ('"integer"', '"number"', "Field 'a': `kind` is one of integer, .* not 'number'"),
        ('kind = "decimal"', "", "Field 'Größe, =cm': `kind` .* missing"),
        ("[10, 10, 60, 40]", "[10, 10, 60]", "Field 'a': `box` is four numbers"),
        ("[10, 10, 60, 40]", "[60, 10, 10, 40]", "Field 'a': .* right must be"),
        ("[10, 10, 60, 40]", "[10, 10, 60, 140]", "Field 'a': .* outside the picture of 200 × 100"),
        ("[0, inf]", "[9, 1]", "Field 'a': .* lower end first"),
        ("[0, inf]", '"0..9"', "Field 'a': `range` is the lowest and highest"),
        ("range = [0, inf]", 'order = "dmy"', "Field 'a': `order` does not apply"),
        ("range = [0, inf]", 'pattern = "#("', "Field 'a': .* never closed"),
        ("range = [0, inf]", "allowed = [1.5]", "Field 'a': .* '1.5' is not of the kind integer"),
        ("false", '"no"', "Field 'who': `unique` is true or false"),
        ('"dmy"', '"dd/mm"', "Field 'day': `order` is one of"),
        ("class.csv:ID", "class.csv", "Field 'who': .* several columns"),
        ("class.csv:ID", "gone.csv", "Field 'who': There is no list"),
        ('["a"]', '["b"]', "Check 1: There is no field 'b'"),
        ('["a"]', '["who"]', "Check 1: The field 'who' is of the kind id"),
        ('["a"]', '["a", "a"]', "Check 1: .* 'a' twice"),
        ("0.5", "-1", "Check 1: `within`"),
        ("blank.png", "gone.png", "picture gone.png: no such file"),
        ('png"', 'png"\npage = 2', "has no page 2"),
        ("[fields.who]", "[fields.a]", "not valid TOML: Cannot declare .*'a'.* twice .*line 9"),
        ("[fields.who]", '[fields."a\\nb"]', "no line break"),
    ],
)
def test_a_mistake_is_named(save, old, new, message):
    with pytest.raises(InputError, match=f"form.toml: .*{message}"):
        load_form(save(GOOD.replace(old, new)))


def test_a_file_that_is_no_form_is_named(save):
    with pytest.raises(InputError, match="saved as UTF-8"):
        load_form(save(GOOD).with_name("blank.png"))
    with pytest.raises(InputError, match="no such file"):
        load_form("nowhere.toml")
