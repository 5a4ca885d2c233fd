import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PIL.JpegImagePlugin import JpegImageFile
from threadpoolctl import threadpool_info, threadpool_limits

import eigendigit as ed
from eigendigit.data.inputs import find_inputs, pending_pages
from eigendigit.reading import pipeline as reading
from eigendigit.reading.batches import in_batches
from tests.reading.samples import MARKS, PAGE, PAGE_TEXTS, ROSTER, save_pages, zip_code

BLANK = Image.new("RGB", (200, 90), "white")


def test_the_example_page():
    fields = list(ed.read(PAGE))
    wrong = [f for f, text in zip(fields, PAGE_TEXTS, strict=True) if f.text != text]
    assert [field.status for field in wrong] in ([], ["review"])
    assert [(field.row, field.column) for field in fields[1:4]] == [(1, 2), (2, 1), (2, 2)]
    assert {(field.file, field.page, field.table) for field in fields} == {(str(PAGE), 1, None)}


def test_every_kind_of_source_reads_alike(tmp_path):
    image, path = zip_code(), tmp_path / "zip.png"
    image.save(path)
    content = path.read_bytes()
    sources = [path, str(path), content, bytearray(content), io.BytesIO(content), image]
    fields = list(ed.read([*sources, np.asarray(image), tmp_path], "number"))
    assert [field.text for field in fields] == ["02138"] * 8
    assert len({(field.box, field.confidence) for field in fields}) == 1
    assert [field.file for field in fields[1:3]] == [str(path), "<image 3>"]


def test_a_stack_of_arrays_is_pages():
    grey = np.asarray(zip_code().convert("L"))
    fields = ed.read(np.stack([grey, np.full_like(grey, 255)]), "number")
    assert [(field.page, field.text) for field in fields] == [(1, "02138"), (2, "")]


def test_an_iterator_may_reuse_its_frame(tmp_path):
    with Image.open(save_pages(tmp_path / "a.tif", [zip_code(), BLANK, zip_code()])) as frames:
        fields = ed.read(ImageSequence.Iterator(frames), "number")
        assert [field.text for field in fields] == ["02138", "", "02138"]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_keeps_its_order_and_outlives_bad_files(tmp_path, monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
    (tmp_path / "sub").mkdir()
    save_pages(tmp_path / "scan10.PDF", [zip_code(), BLANK, zip_code()])
    save_pages(tmp_path / "sub/a.tif", [BLANK, zip_code()])
    for name in ("scan2.jpg", "._scan2.jpg", "scan2.overlay.jpg", "notes.txt"):
        (tmp_path / name).write_text("no picture")
    with pytest.warns(UserWarning, match=r"Skipped.*\(\.txt\)"):
        fields = list(ed.read(tmp_path))
    assert [(f.file[len(str(tmp_path)) + 1 :], f.page, f.text or f.status) for f in fields] == [
        ("scan2.jpg", 1, "error"),
        ("scan10.PDF", 1, "02138"),
        ("scan10.PDF", 2, "blank"),
        ("scan10.PDF", 3, "02138"),
        ("sub/a.tif", 1, "blank"),
        ("sub/a.tif", 2, "02138"),
    ]


def test_a_fault_on_one_page_spares_the_others(monkeypatch):
    real = reading.locate
    monkeypatch.setattr(
        reading, "locate", lambda p, *rest: real(p, *rest) if p.ndim == 3 else 1 / 0
    )
    bad, good = ed.read([BLANK.convert("L"), BLANK])
    assert (bad.status, good.status) == ("error", "blank")
    assert "ZeroDivisionError" in bad.reason


def test_only_a_few_pages_are_read_ahead(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    sources = iter([BLANK] * 100)
    fields = ed.read(sources)
    next(fields)
    fields.close()
    assert len(list(sources)) > 90


def batch_sizes(sources, layout):
    pages = (page for item in find_inputs(sources) for page in pending_pages(item))
    return [len(batch) for batch in in_batches(pages, layout)]


def test_batches_grow_and_are_bounded_by_pixels(tmp_path):
    sizes = batch_sizes([BLANK] * 300, "number")
    assert (sizes[:3], max(sizes), sum(sizes)) == ([1, 1, 1], 32, 300)
    assert max(batch_sizes([BLANK] * 100, "page")) > 1
    large = Image.new("1", (2000, 2000))
    large.save(tmp_path / "few-bytes.png")
    long = save_pages(tmp_path / "long.tif", [large] * 12)
    for sources in ([tmp_path / "few-bytes.png"] * 12, np.zeros((12, 2000, 2000), bool), long):
        assert batch_sizes(sources, "number") == [1] * 12


def test_a_small_file_is_parsed_once(tmp_path, monkeypatch):
    zip_code().save(tmp_path / "a.jpg")
    calls, real = [], JpegImageFile._open
    monkeypatch.setattr(JpegImageFile, "_open", lambda self: calls.append(1) or real(self))
    assert [field.text for field in ed.read(tmp_path / "a.jpg", "number")] == ["02138"]
    assert len(calls) == 1


@pytest.mark.parametrize("zoom", [0.27, 3])
def test_a_large_photo_gives_boxes_in_its_own_pixels(zoom):
    """Large digits are read from a reduced picture, and small ones from the whole."""
    (small,) = ed.read(zip_code())
    number = zip_code().convert("L")
    number = number.resize([round(side * zoom) for side in number.size], Image.LANCZOS)
    photo, content = Image.new("L", (4000, 3000), number.getpixel((2, 2))), io.BytesIO()
    photo.paste(number, (2000, 1500))
    photo.save(content, "JPEG", quality=90)
    (large,) = ed.read(content)
    assert large.text == "02138"
    expected = np.array(small.box) * zoom + (2000, 1500, 2000, 1500)
    assert np.abs(large.box - expected).max() < 8 * max(zoom, 1)


def test_rules_reach_their_columns():
    fields = list(ed.read(MARKS, "table", allowed=ROSTER, columns={2: ed.Rule(range=(50, 60))}))
    reasons = [" ".join(f.reason for f in fields if f.column == column) for column in (1, 2, 3)]
    assert "list" not in reasons[0]
    assert "range" in reasons[1]
    assert "list" in reasons[2]


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "grid"},
        {"pattern": "#{"},
        {"model": "none.safetensors"},
        {"columns": {0: None}},
        {"workers": "fibres"},
    ],
)
def test_bad_settings_are_refused_at_once(options):
    with pytest.raises(ed.InputError):
        ed.read(PAGE, **options)


def test_an_empty_folder_and_a_wrong_type(tmp_path):
    assert [field.reason for field in ed.read(tmp_path)] == ["it holds no images or PDFs"]
    with pytest.raises(ed.InputError, match="type int"):
        list(ed.read([0, 255]))


def test_reading_imports_nothing_slow():
    code = f"import eigendigit, sys; list(eigendigit.read({str(PAGE)!r})); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "matplotlib", "pyarrow", "flask", "pypdfium2"} & set(modules)


def test_processes_and_a_cluster_read_as_threads_do(tmp_path, monkeypatch, cluster):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    for number in range(40):
        zip_code().resize((200 + number, 80)).save(tmp_path / f"{number}.png")
    save_pages(tmp_path / "long.tif", [zip_code(), BLANK] * 5)
    stack = np.stack([np.asarray(zip_code())] * 9)
    sources = [tmp_path, "missing.png", zip_code(), stack]
    local = list(ed.read(sources, "number", range=(0, 9)))
    assert list(ed.read(sources, "number", range=(0, 9), workers="processes")) == local
    assert list(ed.read(sources, "number", range=(0, 9), scheduler=cluster)) == local


def test_further_frames_are_named_on_a_cluster_too(cluster, tmp_path):
    zip_code().save(tmp_path / "two.gif", save_all=True, append_images=[zip_code().rotate(180)])
    with pytest.warns(UserWarning, match="two.gif has several frames"):
        list(ed.read(tmp_path / "two.gif", "number", scheduler=cluster))


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_callers_loop_keeps_its_blas_threads(monkeypatch, threads):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    list(ed.read(zip_code()))  # loads the libraries
    with threadpool_limits(3, "blas"):
        own = counts()
        assert 3 in own
        assert all(counts() == own for _ in ed.read([zip_code()] * 8, "number"))


def test_reading_leaves_pillow_and_the_warning_filters_alone():
    script = f"""
import types, warnings
import eigendigit as ed
from PIL import Image

class Watched(types.ModuleType):
    def __setattr__(self, name, value):
        assert name != "MAX_IMAGE_PIXELS"
        super().__setattr__(name, value)

Image.__class__ = Watched
assert all(field.status != "error" for field in ed.read([{str(PAGE)!r}] * 2))
assert not [rule for rule in warnings.filters if "pixels" in str(rule) or "omb" in str(rule)]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
