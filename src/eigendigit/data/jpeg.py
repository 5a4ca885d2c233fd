"""A JPEG whose data ends early but properly. libjpeg only warns, and makes the rest grey."""

import io
from typing import BinaryIO

from PIL import Image, JpegImagePlugin

_END = b"\xff\xd9"
_FILLS = {"L": 128, "RGB": (128, 128, 128)}  # what a block without data decodes to
_FILLER = bytes(4096)  # valid codes, and enough of them to reach past the blocks that were begun


def check_end(image: Image.Image, file: BinaryIO) -> None:
    """Decode an open JPEG, and raise OSError unless its data reaches the last block.

    A picture may truly end in that grey. If it does, more data before its closing mark changes
    nothing, since the decoder has already finished.
    """
    corner = image.getpixel((image.width - 1, image.height - 1))
    if corner == _FILLS.get(image.mode):
        file.seek(0)
        content = file.read()
        if _thumbnail(content) != _thumbnail(_with_filler(content)):
            raise OSError("its data ends before the picture does")


def _with_filler(content: bytes) -> bytes:
    stream = io.BytesIO(content)
    JpegImagePlugin.JpegImageFile(stream)  # reads past the headers, and any thumbnail in them
    end = content.find(_END, stream.tell())
    return content[:end] + _FILLER + _END


def _thumbnail(content: bytes) -> bytes:
    image = JpegImagePlugin.JpegImageFile(io.BytesIO(content))
    image.draft(None, (1, 1))
    return image.tobytes()
