import datetime
import io
import zipfile

import openpyxl
import pytest
import xlwt

from eigendigit import InputError
from eigendigit.data.tables import from_header, read_table


def cells_in(rows):
    return sum(len(row.cells) for row in rows)


def table(content):
    if isinstance(content, openpyxl.Workbook):
        content.save(stream := io.BytesIO())
        content = stream.getvalue()
    return {row.number: row.cells for row in read_table(content, "it", cells_in)}


def workbook(**cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    return book


@pytest.mark.parametrize("separator", ",;\t|")
def test_separators_and_empty_rows(separator):
    content = "a,b,c\r\n\r\n,,\r\n1,,2".replace(",", separator).encode()
    assert table(content) == {1: {0: "a", 1: "b", 2: "c"}, 4: {0: "1", 2: "2"}}


def test_cells_are_cleaned_but_names_are_left_alone():
    cells = table("""="007";'08; −5 ;'1½;'=a.png;'t Hart;a−b.png;2250.0""".encode())[1]
    assert " ".join(cells.values()) == "007 08 -5 1½ =a.png 't Hart a−b.png 2250.0"


def test_a_long_note_is_one_cell_but_swallowed_rows_are_refused():
    assert len(table(b'1,"a\nlong\nnote\nhere"\n2,b\n')) == 2
    with pytest.raises(InputError, match=r"row 1 .* quote"):
        table(b'1,"a\n2,b\n3,c\n4,"d\n')


def test_a_sheets_cells_become_what_it_shows():
    book = workbook(B2=1041.0, C2=0.1 + 0.2, D2=datetime.time(8, 30), E2=datetime.date(2027, 1, 4))
    assert table(book) == {2: {1: "1041", 2: "0.3", 3: "08:30", 4: "2027-01-04"}}


def test_only_visible_sheets_count():
    book = workbook(A1=1)
    book.create_sheet("Other")["A1"] = 2
    with pytest.raises(InputError, match="several sheets"):
        table(book)
    book["Other"].sheet_state = "hidden"
    assert table(book) == {1: {0: "1"}}


def test_the_furthest_cell_costs_no_more_than_another():
    book = workbook(B2="ID", B3=1041, XFD1048576="x")  # its rectangle would take 550 GB
    assert table(book) == {2: {1: "ID"}, 3: {1: "1041"}, 1048576: {16383: "x"}}


def test_titles_are_left_out():
    rows = read_table(b"Class 4\n\nName,ID\nAda,1\n", "it", cells_in)
    assert [row.number for row in from_header(rows, lambda row: len(row.cells) > 1)] == [3, 4]
    assert from_header(rows, lambda row: len(row.cells) > 2) == []


SHOWN = {1: {0: "00042", 1: "7.5", 2: "2027-01-04", 3: "Ada"}, 65000: {255: "x"}}


def test_an_xls_gives_what_its_visible_sheet_shows():
    book = xlwt.Workbook()
    sheet, hidden = book.add_sheet("A"), book.add_sheet("B")
    cells = [(42, "00000"), (7.5, "0.00"), (datetime.date(2027, 1, 4), "D-MMM-YY"), ("Ada", "@")]
    for column, (value, shown) in enumerate(cells):
        sheet.write(0, column, value, xlwt.easyxf(num_format_str=shown))
    sheet.write(64999, 255, "x")
    hidden.write(0, 0, 9)
    hidden.visibility = 1
    book.save(content := io.BytesIO())
    assert table(content.getvalue()) == SHOWN


def test_an_ods_gives_what_its_visible_sheet_shows():
    names = {"o": "office", "s": "style", "t": "table", "x": "text"}
    spaces = (
        f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in names.items()
    )
    text = f"""<o:document-content {" ".join(spaces)}>
    <s:style s:name="hidden"><s:table-properties t:display="false"/></s:style>
    <t:table><t:table-row>
      <t:table-cell o:value="42"><x:p>00042</x:p></t:table-cell>
      <t:table-cell o:value="7.5"><x:p>7,50</x:p></t:table-cell>
      <t:table-cell o:date-value="2027-01-04"><x:p>4.1.27</x:p></t:table-cell>
      <t:table-cell><o:annotation><x:p>Note</x:p></o:annotation><x:p>Ada</x:p></t:table-cell>
    </t:table-row>
    <t:table-row t:number-rows-repeated="64998"><t:table-cell/></t:table-row>
    <t:table-row>
      <t:table-cell t:number-columns-repeated="255"/><t:table-cell><x:p>x</x:p></t:table-cell>
    </t:table-row></t:table>
    <t:table t:style-name="hidden"><t:table-row><t:table-cell o:value="9"/></t:table-row></t:table>
    </o:document-content>"""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as book:
        book.writestr("content.xml", text)
    assert table(content.getvalue()) == SHOWN
