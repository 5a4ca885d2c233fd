import os

from eigendigit.reading.teaching import TeachResult
from eigendigit.review import readers
from tests.review.paper import store, table


def test_teaching_is_compared_with_the_reader_in_use(make_work, monkeypatch):
    calls, scores = [], iter([(0.5, 0.9), (0.8, 0.6), (0.5, 0.7)])

    def teach(examples, base, known):
        calls.append((base, known))
        return TeachResult(base, *next(scores), len(list(examples)), (), ())

    monkeypatch.setattr(readers, "teach", teach)
    with make_work() as work:
        bundled = work.readers.in_use.reader
        store(work, table("1 2 3 4 5", "1 2 3 4 5"))
        for id_ in range(1, 7):
            work.decide(id_, "7")
        assert work.teach()["taken"]
        first = work.readers.in_use
        assert os.name == "nt" or first.model.stat().st_mode & 0o077 == 0
        assert work.teach()["new"] == 0
        for id_ in range(6, 11):
            work.decide(id_, "8")
        assert not work.teach()["taken"]
        assert work.readers.in_use is first
        work.readers.use(0)
        assert work.teach()["taken"]
        assert [(base is bundled, known) for base, known in calls] == [
            (True, set()),
            (False, {0, 1, 2, 3, 4}),
            (True, set()),
        ]
        work.readers.use(1)
    with make_work(work.folder) as work:
        listed = [(r["number"], r.get("after"), r["in_use"]) for r in work.readers.describe()]
    assert listed == [(0, None, False), (1, 0.9, True), (2, 0.7, False)]
