"""The stages of locating as image files, for `read --debug`."""

import io

from PIL import Image

from eigendigit.data.pictures import load_picture
from eigendigit.data.pixels import Scan
from eigendigit.export.overlay import to_jpeg
from eigendigit.fields.field import Field
from eigendigit.page.stages import draw_stages
from eigendigit.reading.results import Page


def keep_picture(scan: Scan, fields: list[Field]) -> dict[str, bytes]:
    """A job's `render` that keeps the exact pixels, to be drawn once the page's turn is known."""
    content = io.BytesIO()
    Image.fromarray(scan.picture).save(content, "PPM")
    return {"picture": content.getvalue()}


def stage_images(page: Page, layout: str) -> dict[str, bytes]:
    """A JPEG of each stage, under a name that sorts them in order. A page in error has none."""
    if not page.rendered:
        return {}
    stages = draw_stages(load_picture(page.rendered["picture"]), layout, page.turns)
    return {f"{step}-{name}": to_jpeg(stages[name]) for step, name in enumerate(stages, 1)}
