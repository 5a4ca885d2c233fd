from pathlib import Path

import openpyxl
import pytest

from eigendigit import InputError
from eigendigit.fields.roster import SeveralColumnsError, read_roster

IDS = ["0141", "1042", "1057"]


@pytest.fixture
def roster(tmp_path):
    def read(content, column=None):
        path = tmp_path / "roster.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_roster(path, column)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "0141\n1042\n1057",
        "0141, 1042, 1057\n",
        "0141 1042 1057\n",
        "\ufeffID\r\n0141\r\n\r\n 1042 \r\n1057\r\n\r\n",
        "ID\r0141\r1042\r1057",
        'Name,ID\n"Lovelace, Ada",0141\nBo,1042\nCy,1057\n',
        "Class 4b, spring\n\nName;ID\nLovelace, Ada;0141\nBo;1042\n;\nCy;1057\n",
        "Year,2027\nName,ID\nAda,0141\nBo,1042\nCy,1057\n",
        "2027-01-04\nID\tBorn\n0141\t2011-03-02\n1042\t2011-04-05\n1057\t2012-01-01\n",
        "sep=;\nID;Name\n0141;Zoë\n1042;Bo\n1057;Cy\n".encode("cp1252"),
        "0141 Lovelace, Ada\n1042 Bo\n1057 Cy\n",
        'ID\n="0141"\n\'1042\n1057\n3 students\n',
        "Name,ID\nAda,0141\nBo,1042\nCy,1057\nTotal,3\n",
        "Group A\n0141\nGroup B\n1042\n1057\n",
        "ID\n0141\nabsent\n1042\n1057\n",
        "Surname,First name,ID\nSum,Dara,0141\nTotal,Bo,1042\nMean,Sok,1057\n",
        "Name,ID\nMean,0141\nCount,1042\nSum,1057\n",
        "Ada,0141\nBo,1042\nSubtotal,2\nCy,1057\nSubtotal,1\nSum,2240\n",
        "Ada,0141\nDi,absent\nBo,1042\nCy,1057\n",
        "Ada,0141\nDi,no ID\nBo,1042\nCy,1057\n",
        "0141,08:30,4/5,+4179,1/2/2011\n1042,9:00,4/5,+4178,3/4/11\n1057,9:30,4/6,+4177,\n",
        "04/01/2027\n08:30\n2027-01-04 08:30\n0141\n1042\n1057\n",
        'ID,Note\n0141,5" tall\n1042,\n1057,\n',
    ],
)
@pytest.mark.filterwarnings("ignore:.*as the total of the rows above")
def test_rosters_as_people_save_them(roster, content):
    assert roster(content) == IDS


@pytest.mark.parametrize(
    "ids", [["3", "1", "2"], ["1", "2", "3", "6"], ["11", "12", "14", "37"], ["101", "7", "2"]]
)
@pytest.mark.parametrize("surname", ["Sum", "Count", "Total"])
def test_a_person_whose_number_is_a_count_or_a_sum_by_chance_stays(roster, ids, surname):
    names = [*["Ada", "Bo", "Cy"][: len(ids) - 1], surname]
    assert roster("".join(f"{name},{one}\n" for name, one in zip(names, ids, strict=True))) == ids


def test_a_count_among_ids_of_its_own_length_stays(roster):
    ids = [*map(str, range(101, 201)), "100"]
    assert roster("".join(f"Bo,{one}\n" for one in ids[:-1]) + "Sum,100\n") == ids


def test_a_total_is_never_left_out_in_silence(roster):
    with pytest.warns(UserWarning, match="row 4: 600 was left out"):
        assert roster("Ada,100\nBo,200\nCy,300\nSum,600\n") == ["100", "200", "300"]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Class 4"], [], ["Name", "ID"], ["Ada", "0141"], ["Bo", 1042], ["Cy", 1057.0]]:
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(tmp_path / "roster.xlsx")
    assert read_roster(tmp_path / "roster.xlsx") == IDS


def test_several_columns_need_a_choice(roster):
    content = "No,Student ID\n1,0141\n2,1042\n3,1057\n"
    with pytest.raises(InputError, match="several columns: 1 No, 2 Student ID"):
        roster(content)
    assert roster(content, "student id") == roster(content, "2") == IDS


def test_the_error_carries_the_choices(roster):
    with pytest.raises(SeveralColumnsError) as raised:
        roster("Name,ID,Total\nAda,0141,7\nBo,1042,9\nCy,1057,8\n")
    assert raised.value.choices == ((2, "ID"), (3, "Total"))


def test_a_header_may_say_total(roster):
    assert roster("Name,ID,Total\nAda,0141,7\nBo,1042,9\nCy,1057,8\n", "ID") == IDS


@pytest.mark.parametrize(
    ("content", "column", "values"),
    [
        ("Mark\n½\n1\n1½\n2\n", None, "½ 1 1½ 2"),
        ("Room,4\nAda,21/001\nBo,21/002\n", None, "4 21/001 21/002"),
        ("Room,4,\nAda,,21/001\nBo,,21/002\n", None, "21/001 21/002"),
        ("+1 -1 .5", None, "+1 -1 .5"),
        ("ID,Start\n1,8:00\n2,8:30\n", "start", "8:00 8:30"),
    ],
)
def test_values_with_signs(roster, content, column, values):
    assert roster(content, column) == values.split()


def test_decimal_commas_are_never_guessed(roster):
    with pytest.raises(InputError, match="decimal commas"):
        roster("1,5\n2\n2,5\n")
    assert roster("1,5;\n2;\n2,5;\n") == ["1,5", "2", "2,5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no numbers"),
        ("ID\n1041\n1.04E+11\n1057", "row 3"),
        ("1041\n1042".encode("utf-16"), "UTF-8"),
        (b"PK\x03\x04 broken", "not a spreadsheet"),
        ('ID,Name\n1041,"Ada\n1042,Bo\n', "quote"),
    ],
)
def test_faults_are_named(roster, content, cause):
    with pytest.raises(InputError, match=cause):
        roster(content)


def test_zeros_that_only_a_format_shows_are_part_of_the_id(tmp_path):
    book = openpyxl.Workbook()
    for row, (value, shown) in enumerate([(141, "0000"), (1042, "000"), (1057, "0.00")], 1):
        book.active.cell(row, 1, value).number_format = shown
    book.save(tmp_path / "roster.xlsx")
    assert read_roster(tmp_path / "roster.xlsx") == IDS


@pytest.mark.skipif(not Path("/dev/zero").exists(), reason="no endless file on this system")
def test_an_endless_line_is_refused_before_its_end():
    with pytest.raises(InputError, match="a line of over 16 MB"):
        read_roster("/dev/zero")
