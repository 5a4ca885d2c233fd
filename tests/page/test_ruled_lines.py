import eigendigit as ed
from tests.page.drawing import line, paper, write


def ruled(pitch=50):
    picture = paper(460, 420)
    for y in range(60, 420, pitch):
        line(picture, 0, y, 420, y, pen=1, shade=150)
    return picture


def test_two_numbers_that_run_together_are_parted_at_the_rule_between_them():
    picture = ruled()
    for text, y in ("232", 62), ("323", 108):
        write(picture, text, 150, y, size=48, gap=0)
    for row, text in enumerate(["457", "204", "745"]):
        write(picture, text, 150, 215 + 50 * row)
    fields = list(ed.read(picture))
    assert [field.text for field in fields] == ["232", "323", "457", "204", "745"]
    assert [field.status for field in fields[:2]] == ["review", "review"]


def test_a_large_number_across_a_rule_stays_whole():
    picture = write(ruled(), "352", 100, 65, size=90)
    for row, text in enumerate(["457", "204", "745"]):
        write(picture, text, 150, 215 + 50 * row)
    assert [field.text for field in ed.read(picture)] == ["352", "457", "204", "745"]
