import io

import numpy as np
import pytest
from PIL import Image

from eigendigit import InputError
from eigendigit.data.pictures import load_picture
from eigendigit.datasets.decoding import grey_picture
from eigendigit.datasets.formats.png import plain_png

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 13, 4), np.uint8))
TURNED = Image.Exif()
TURNED[0x112] = 6


def png(image, **options):
    content = io.BytesIO()
    image.save(content, "PNG", **options)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "plain"),
    [
        (png(NOISE.convert("L"), dpi=(72, 72)), True),
        (png(NOISE.convert("RGB")), True),
        (png(NOISE.convert("RGB").convert("RGBA")), True),
        (png(NOISE), False),
        (png(NOISE.convert("1")), False),
        (png(NOISE.convert("P")), False),
        (png(NOISE.convert("L"), exif=TURNED), False),
        (png(NOISE.convert("L"), transparency=7), False),
        (png(NOISE.convert("L"), dpi=(200, 100)), False),
    ],
    ids=range(9),
)
def test_the_short_cut_gives_what_any_picture_does(content, plain):
    assert (plain_png(content) is not None) == plain
    expected = Image.fromarray(load_picture(content)).convert("L")
    np.testing.assert_array_equal(grey_picture(content), expected)


def test_damage_anywhere_takes_the_long_way():
    content = png(NOISE.convert("L"))
    for at in range(len(content) - 12):
        assert plain_png(content[:at]) is None
        assert plain_png(content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]) is None
    with pytest.raises(InputError, match="damaged"):
        grey_picture(content[:80])
