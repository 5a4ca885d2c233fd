"""Finding the images that PDFium would draw in part, or not at all, without a word."""

import io
import math
import re
import zlib
from collections.abc import Callable
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
from PIL import JpegImagePlugin

from eigendigit.base.errors import InputError
from eigendigit.data.jpeg import check_end

_BLOCK_BYTES = 2**20  # inflated at a time
_MOST_PIXEL_BYTES = 9  # four channels of 16 bits, and a predictor's byte for a row of one pixel
# A frame header from a scanner that did not yet know the page's length. PDFium mends it.
_OPEN_HEIGHT = rb"(\xff\xc0\x00[\x0b\x11]\x08)\xff[\xdd-\xff]"
_FAX_END = re.compile("(0{11}1){2}")  # two ends of line, in bits
_FAX_TAIL_BYTES = 512  # in which that is sought: some writers leave a TIFF's tags after it
_FAX_SETTINGS = "/K", "/Columns", "/EndOfLine", "/EncodedByteAlign"
_FAX_PAGE = b"""%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Resources<</XObject<</I 5 0 R>>>>/Contents 4 0 R>> endobj
4 0 obj <</Length 5>> stream\n/I Do\nendstream endobj
5 0 obj <</Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 1
/Filter/CCITTFaxDecode/DecodeParms<<%b>>/Length %d>> stream\n%b\nendstream endobj
trailer <</Root 1 0 R>>"""

Declared = Callable[[], dict[str, Any]]  # gives an image's dictionary, at some cost


def check_image(image: Any, declared: Declared) -> None:
    """Refuse an image whose data does not reach its last row."""
    filters = image.get_filters()
    try:
        _CHECKS.get(filters[-1] if filters else "", _check_samples)(image, declared)
    except (
        OSError,
        SyntaxError,
        ValueError,
        OverflowError,
        zlib.error,
        pdfium.PdfiumError,
    ) as error:
        raise InputError(f"an image in it is damaged ({error})") from error


def _check_jpeg(image: Any, _: Declared) -> None:
    content = bytes(image.get_data(decode_simple=True))
    content = content[max(content.find(b"\xff\xd8"), 0) :]  # PDFium passes over what comes before
    width, height = (side.to_bytes(2) for side in image.get_px_size())
    content = re.sub(
        _OPEN_HEIGHT + re.escape(width), lambda at: at[1] + height + width, content, count=1
    )
    jpeg = JpegImagePlugin.JpegImageFile(io.BytesIO(content))
    jpeg.draft("L", (1, 1))
    check_end(jpeg, io.BytesIO(content))


def _check_jpeg_2000(image: Any, _: Declared) -> None:
    """The marks of a tile's start and of the end cannot occur in the coded data."""
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    content = bytes(image.get_data(decode_simple=True))
    Jpeg2KImageFile(io.BytesIO(content))
    if not 0 < content.rfind(b"\xff\x90") < content.rfind(b"\xff\xd9"):
        raise ValueError("it is cut short")


def _check_jbig2(image: Any, _: Declared) -> None:
    image.get_bitmap()


def _check_fax(image: Any, declared: Declared) -> None:
    """The closing mark is optional. Without it, see if the last row is decoded or made up."""
    content = bytes(image.get_data(decode_simple=True))
    if _FAX_END.search("".join(f"{byte:08b}" for byte in content[-_FAX_TAIL_BYTES:])):
        return
    settings = declared().get("/DecodeParms")
    settings = settings[-1].get_object() if isinstance(settings, list) else settings
    if not isinstance(settings, dict):
        return
    given = (key for key in _FAX_SETTINGS if key in settings)
    kept = "".join(f"{key} {str(settings[key]).lower()}" for key in given)

    def last_row(black_is_1: str) -> bytes:
        coding = f"{kept}/BlackIs1 {black_is_1}".encode()
        file = _FAX_PAGE % (*image.get_px_size(), coding, len(content), content)
        with closing(pdfium.PdfDocument(file)) as document, closing(document[0]) as page:
            return bytes(next(page.get_objects()).get_bitmap().to_numpy()[-1])

    if last_row("true") == last_row("false"):
        raise ValueError("it is cut short")


def _check_samples(image: Any, declared: Declared) -> None:
    """Plain samples, perhaps packed. PDFium rounds their depth to 1, 8 or 24 bits."""
    width, height = image.get_px_size()
    if image.get_filters() == ["FlateDecode"]:
        length = _inflated_length(bytes(image.get_data()), width, height)
    else:
        length = pdfium.raw.FPDFImageObj_GetImageDataDecoded(image, None, 0)
    bits = image.get_metadata().bits_per_pixel
    if bits and length < math.ceil(width * bits / 8) * height:
        depth = declared().get("/BitsPerComponent", 1)
        bits = depth * (3 if bits == 24 and depth <= 8 else 1)
    if not bits or length < math.ceil(width * bits / 8) * height:
        raise ValueError("it is cut short" if bits else "it cannot be decoded")


def _inflated_length(packed: bytes, width: int, height: int) -> int:
    """Unlike PDFium, zlib reports bad codes and a wrong checksum.

    Some writers leave the checksum out, and the data then ends with the last row. The zeros of an
    unfinished download are valid codes too, but end anywhere.
    """
    inflater, length, most = zlib.decompressobj(), 0, _MOST_PIXEL_BYTES * width * height
    for start in range(0, len(packed), _BLOCK_BYTES):
        rest = packed[start : start + _BLOCK_BYTES]
        while (
            length <= most
            and not inflater.eof
            and (block := inflater.decompress(rest, _BLOCK_BYTES))
        ):
            length, rest = length + len(block), inflater.unconsumed_tail
    if not inflater.eof and (length > most or length % max(height, 1)):
        raise ValueError("it is cut short")
    return length


_CHECKS = {
    "DCTDecode": _check_jpeg,
    "DCT": _check_jpeg,
    "JPXDecode": _check_jpeg_2000,
    "JBIG2Decode": _check_jbig2,
    "CCITTFaxDecode": _check_fax,
    "CCF": _check_fax,
}
