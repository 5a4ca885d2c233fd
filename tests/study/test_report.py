import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from eigendigit import Dataset, InputError
from eigendigit.study import Study, figures, tables, write_report
from tests.conftest import unavailable
from tests.datasets.samples import digits

HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", "$\\frac$", "七"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, command):
    """A report on sorted, oblong images whose labels try to be markup and formulas."""
    home = tmp_path_factory.mktemp("study")
    images, labels = digits(400)
    order = np.argsort(labels)
    names = np.array([*HOSTILE, *"456789"])
    np.savez(home / "a.npz", images=images[order, :, 1:], labels=names[labels[order]])
    done = command("study", home / "a.npz", "-o", home / "new" / "report", "--rank", 2)
    assert done.stdout.strip() == str(home / "new" / "report" / "index.html")
    assert "Note" not in done.stderr
    return home / "new" / "report"


def test_the_page_works_alone_in_a_browser(folder, tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        unavailable("Chromium is not installed")
    alone = shutil.copy(folder / "index.html", tmp_path / "index.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list(folder.glob("figures/*.png"))) == 12
        assert min(widths) > 300
        assert page.locator("h2").count() == 8
        assert page.locator("table").count() == len(list(folder.glob("tables/*.csv")))
        links = page.evaluate(
            "[...document.querySelectorAll('figure a')].map(a => a.getAttribute('href'))"
        )
        assert all((folder / link).is_file() for link in links)
        text = page.inner_text("body")
        for words in (*HOSTILE, "sorted by class", "flatters", "DigitClassifier"):
            assert words in text
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_labels_stay_text_in_csv(folder):
    with (folder / "tables" / "subspace-confusion.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert "'=1+1" in header
    assert sum(int(cell) for row in rows for cell in row[1:]) == 120


def test_the_smallest_study_and_writing_it_again(tmp_path):
    images = np.array([np.eye(4), np.zeros((4, 4)), np.eye(4)])
    study = Study(Dataset(images, np.array([1, 2, 1]), "test"), features=3)
    for _ in range(2):
        assert "Every test image is read right" in write_report(study, tmp_path).read_text()


def test_nothing_of_the_users_is_replaced(tmp_path, command):
    (tmp_path / "index.html").write_text("mine")
    done = command("study", "digits", "-o", tmp_path, fails=True)
    assert "not from an earlier study" in done.stderr
    assert (tmp_path / "index.html").read_text() == "mine"


def test_figures_never_join_the_pictures(tmp_path):
    for number, image in enumerate(digits(6)[0]):
        (tmp_path / str(number % 2)).mkdir(exist_ok=True)
        Image.fromarray(image).save(tmp_path / str(number % 2) / f"{number}.png")
    with pytest.raises(InputError, match="pass for data"):
        write_report(Study(tmp_path), tmp_path / "report")


def test_notebook_display():
    study = Study(Dataset(*digits(100), "test"))
    assert figures.samples(study)._repr_png_().startswith(b"\x89PNG")
    assert "<td>70</td>" in tables.class_counts(study)._repr_html_()
    assert str(tables.class_counts(study)).splitlines()[-1].split() == ["All", "70", "30"]
