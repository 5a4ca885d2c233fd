"""Pictures with known numbers, for tests of everything around the reader."""

from pathlib import Path

from PIL import Image

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PAGE, MARKS, ROSTER = (EXAMPLES / name for name in ("page.jpg", "marks.jpg", "roster.csv"))
PAGE_TEXTS = ["02138", "94305", "1729", "6174", "496", "3.14", "27.5", "-40", "8675309", "42"]
ZIP_BOX = (180, 205, 520, 335)  # around 02138


def zip_code():
    with Image.open(PAGE) as page:
        return page.crop(ZIP_BOX)


def save_pages(path, images):
    images[0].save(path, save_all=True, append_images=images[1:])
    return path
