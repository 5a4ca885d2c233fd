import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from eigendigit import InputError
from eigendigit.data.pictures import load_picture, open_document

INK = np.zeros((48, 80), bool)
INK[8:40, 16:24] = INK[32:40, 16:48] = True  # an L, which no turn or flip leaves the same
GREY = np.where(INK, 20, 240).astype(np.uint8)


def encoded(image, format_, **options):
    content = io.BytesIO()
    image.save(content, format_, **options)
    return content.getvalue()


def pages(format_, images, **options):
    return encoded(images[0], format_, save_all=True, append_images=images[1:], **options)


def ink_of(picture):
    """Whatever differs much from the corner."""
    assert picture.dtype == np.uint8
    grey = np.atleast_3d(picture).mean(axis=2)
    return np.abs(grey - grey[0, 0]) > 100


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), b"IDAT"]
    packed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(packed)


@pytest.mark.parametrize(
    "case",
    "PNG:L PNG:1 PNG:P PNG:RGBA PNG:LA JPEG:RGB JPEG:CMYK TIFF:CMYK TIFF:YCbCr TIFF:LAB TIFF:F "  # noqa: SIM905
    "TIFF:I WEBP:RGB BMP:RGB GIF:P PPM:L PDF:RGB PDF:L PDF:CMYK PDF:1".split(),
)
def test_every_format_and_mode_gives_the_same_ink(case):
    format_, mode = case.split(":")
    image = Image.fromarray(GREY).convert("RGB").convert(mode, dither=Image.Dither.NONE)
    picture = load_picture(encoded(image, format_))
    assert (ink_of(picture) == INK).all()
    assert picture[0, 0].mean() > 200


def test_heic():
    import pillow_heif

    content = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(GREY).convert("RGB")).save(content)
    assert (ink_of(load_picture(content.getvalue())) == INK).all()


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, GREY[:, ::-1]),
        (3, GREY[::-1, ::-1]),
        (4, GREY[::-1]),
        (5, GREY.T),
        (6, GREY.T[::-1]),
        (7, GREY.T[::-1, ::-1]),
        (8, GREY[::-1].T),
    ],
)
def test_exif_orientation(format_, orientation, stored):
    exif = Image.Exif()
    exif[274] = orientation
    content = encoded(Image.fromarray(stored), format_, exif=exif)
    assert (ink_of(load_picture(content)) == INK).all()
    with open_document(content) as document:
        scan = document.scan(0, enough=900)
    assert scan.size == (80, 48)
    assert (ink_of(scan.picture) == (INK[::2, ::2] if format_ == "JPEG" else INK)).all()


def test_odd_metadata_costs_no_photo():
    tags = struct.pack("<HHIIHHI4s", 274, 3, 1, 6, 282, 2, 3, b"72")  # a resolution as text
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    turned = encoded(Image.fromarray(GREY.T[::-1]), "JPEG", exif=exif)
    garbled = encoded(Image.fromarray(GREY), "PNG", exif=b"Exif\0\0nonsense")
    assert all((ink_of(load_picture(content)) == INK).all() for content in (turned, garbled))


@pytest.mark.parametrize("format_", ["PNG", "TIFF"])
@pytest.mark.parametrize("gain", [4, 16, 257])
def test_deep_grey_is_scaled_and_not_clipped(format_, gain):
    picture = load_picture(encoded(Image.fromarray(GREY.astype(np.uint16) * gain), format_))
    assert np.abs(picture - GREY.astype(int)).max() <= 1


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (128, 128, 128), (255, 255, 0)])
@pytest.mark.parametrize("hidden", [0, 255])
def test_ink_held_only_in_alpha(colour, hidden):
    rgba = np.where(INK[..., None], (*colour, 255), (hidden, hidden, hidden, 0)).astype(np.uint8)
    assert (ink_of(load_picture(encoded(Image.fromarray(rgba), "PNG"))) == INK).all()


def test_a_transparent_margin_takes_the_colour_of_the_paper():
    alpha = np.pad(np.full((44, 76), 255, np.uint8), 2)
    assert (load_picture(np.dstack([GREY * (alpha > 0), alpha])) == GREY).all()


@pytest.mark.parametrize(
    "array",
    [
        INK,
        INK.astype(np.uint8),
        INK * 16,
        GREY / 255,
        GREY / 127.5 - 1,
        GREY[..., None],
        GREY.T.copy().T,
    ],
)
def test_arrays_of_any_type_and_range(array):
    assert (ink_of(load_picture(array)) == INK).all()


def test_the_callers_image_is_left_alone():
    image = Image.fromarray(GREY.T[::-1])
    image.getexif()[274] = 6
    image = Image.open(io.BytesIO(encoded(image, "JPEG", exif=image.getexif())))
    assert (ink_of(load_picture(image)) == INK).all()
    assert (image.size, image.getexif()[274]) == ((48, 80), 6)


@pytest.mark.parametrize("format_", ["TIFF", "PDF"])
def test_pages_of_different_sizes_and_modes(format_):
    first, second = Image.fromarray(GREY), Image.fromarray(GREY.T).convert("RGB")
    content = pages(format_, [first, second, first])
    for page, ink in [(3, INK), (2, INK.T), (1, INK)]:
        assert (ink_of(load_picture(content, page)) == ink).all()


def test_a_long_pdf_keeps_its_order():
    with open_document(pages("PDF", [Image.new("L", (10 + n, 9)) for n in range(40)])) as document:
        assert [document.scan(n).size[0] for n in range(document.count)] == list(range(10, 50))


def test_a_phones_second_frame_is_no_page():
    with open_document(pages("MPO", [Image.fromarray(GREY)] * 2)) as document:
        assert document.count == 1


def test_a_tiff_keeps_the_pages_around_a_bad_one():
    content = pages("TIFF", [Image.fromarray(GREY), Image.new("L", (77, 9)), Image.fromarray(GREY)])
    width = struct.pack("<HHI", 256, 4, 1)
    content = content.replace(width + struct.pack("<I", 77), width + struct.pack("<I", 10**9))
    assert (load_picture(content, 1) == GREY).all()
    assert (load_picture(content, 3) == GREY).all()
    with pytest.raises(InputError, match="300 million"):
        load_picture(content, 2)


def pdf_of(document):
    content = io.BytesIO()
    document.save(content)
    document.close()
    return content.getvalue()


def test_a_pdf_page_is_turned_as_it_is_displayed():
    document = pdfium.PdfDocument(encoded(Image.fromarray(GREY.T[::-1]), "PDF", resolution=300))
    document[0].set_rotation(90)
    assert (ink_of(load_picture(pdf_of(document))) == INK).all()


def test_a_pdf_without_a_scan_is_drawn_at_200_dpi_within_the_limit():
    document = pdfium.PdfDocument.new()
    document.new_page(144, 72)
    document.new_page(14400, 14400)
    content = pdf_of(document)
    assert load_picture(content).shape == (200, 400, 3)
    with pytest.raises(InputError, match="40,000 × 40,000 pixels"):
        load_picture(content, 2)


def test_a_locked_pdf_says_so():
    lock = b"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)
    content = encoded(Image.fromarray(GREY), "PDF").replace(b"/Root", lock + b"/Root")
    with pytest.raises(InputError, match="password"):
        load_picture(content)


def test_pdfs_from_many_threads():
    content = encoded(Image.fromarray(GREY), "PDF")
    with ThreadPoolExecutor(8) as pool:
        assert all((ink_of(p) == INK).all() for p in pool.map(load_picture, [content] * 100))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_limit_is_ours_and_pillows_is_left_as_it_was():
    before = Image.MAX_IMAGE_PIXELS
    with open_document(png_header(16320, 12240)) as document:  # a 200-megapixel phone
        assert document.count == 1
    for side in (18_000, 100_000):
        with pytest.raises(InputError, match="300 million"):
            load_picture(png_header(side, side))
    assert before == Image.MAX_IMAGE_PIXELS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("limit", [None, 100, 3000])
@pytest.mark.parametrize("format_", ["TIFF", "PNG", "JPEG", "WEBP"])
def test_our_limit_holds_whatever_pillows_is(monkeypatch, format_, limit):
    images = [Image.new("L", (9, 9))] * (format_ == "TIFF") + [Image.fromarray(GREY)]
    content = pages(format_, images) if images[1:] else encoded(images[0], format_)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    assert (ink_of(load_picture(content, len(images))) == INK).all()
    with pytest.raises(InputError, match="300 million"):
        load_picture(png_header(18_000, 18_000))
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a PNG"),
        (b"%PDF-1.4 and no more", "damaged"),
        (encoded(Image.fromarray(GREY), "JPEG")[:-60], "damaged"),
        (encoded(Image.fromarray(GREY), "EPS"), "not a PNG"),
        ("nowhere.png", "nowhere.png: no such file"),
        (np.zeros(5), "shape"),
        (np.zeros((0, 5)), "no pixels"),
        (np.full((5, 5), np.nan), "NaN"),
        (np.array([["a"]]), "not numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        load_picture(source)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format_", ["PNG", "JPEG", "TIFF", "WEBP", "PDF"])
@given(place=st.integers(0, 300), junk=st.binary(min_size=1, max_size=2))
def test_a_damaged_file_gives_a_picture_or_an_input_error(format_, place, junk):
    content = bytearray(encoded(Image.fromarray(GREY), format_))
    content[place : place + len(junk)] = junk
    try:
        picture = load_picture(bytes(content))
    except InputError:
        return
    assert picture.dtype == np.uint8
    assert picture.shape[2:] in [(), (3,)]
