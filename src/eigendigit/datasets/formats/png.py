"""Small, plain PNG files. For 28×28 pixels, opening an image costs more than decoding it does."""

import struct
import zlib

from PIL import Image

MOST_BYTES = 1 << 15

_HEAD = struct.Struct(">16sII5s")
_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_MODES = {b"\x08\0\0\0\0": "L", b"\x08\2\0\0\0": "RGB", b"\x08\6\0\0\0": "RGBA"}  # not interlaced
_MOST_PIXELS = 1 << 16
# Chunks that leave the picture as it is stored. Text could hold EXIF, which may turn it.
_PLAIN = frozenset(b"IHDR IDAT gAMA cHRM sRGB sBIT bKGD tIME".split())


def plain_png(content: bytes) -> Image.Image | None:
    """The image, by Pillow's decoder alone; or None unless it is sound, opaque and 8 bits deep."""
    try:
        start, width, height, kind = _HEAD.unpack_from(content)
        if start != _START or not 0 < width * height <= _MOST_PIXELS or kind not in _MODES:
            return None
        at, packed = 8, b""
        while (name := content[at + 4 : at + 8]) != b"IEND":
            end = at + 8 + int.from_bytes(content[at : at + 4])
            body = content[at + 8 : end]
            square = name == b"pHYs" and body[:4] == body[4:8]
            if not (name in _PLAIN or square or (name == b"tEXt" and b"exif" not in body)):
                return None
            if zlib.crc32(body, zlib.crc32(name)) != int.from_bytes(content[end : end + 4]):
                return None
            at, packed = end + 4, packed + body if name == b"IDAT" else packed
        image = Image.frombytes(_MODES[kind], (width, height), packed, "zip", _MODES[kind])
    except (struct.error, ValueError):
        return None
    return None if image.mode == "RGBA" and image.getchannel("A").getextrema()[0] != 255 else image
