import io
import zlib

import numpy as np
import pytest
from PIL import Image

from eigendigit import InputError
from eigendigit.data.pictures import load_picture
from tests.data.test_pictures import encoded

WIDE, TALL = 160, 120
SCAN = np.kron(np.random.default_rng(0).integers(0, 2, (15, 20)), np.full((8, 8), 255)).astype("u1")
WHOLE = b"q 160 0 0 120 0 0 cm /I0 Do Q "
TEXT = b"BT /F 9 Tf 3 Tr 5 5 Td (12) Tj ET "


def stream(entries, content):
    return b"<<%b/Length %d>>stream\n%b\nendstream" % (entries, len(content), content)


def image(content, coding=b"", size=(WIDE, TALL), depth=8):
    kind = b"/Subtype/Image/ColorSpace/DeviceGray/Width %d/Height %d" % size
    return stream(kind + b"/BitsPerComponent %d" % depth + coding, content)


def plain(width, height):
    return image(zlib.compress(bytes(width * height)), b"/Filter/FlateDecode", (width, height))


def pdf(parts, drawing=WHOLE, box=(WIDE, TALL), entries=b""):
    """One page, whose XObjects are /I0, /I1 and so on."""
    names = b"".join(b"/I%d %d 0 R" % (n, n + 5) for n in range(len(parts)))
    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    page = b"/MediaBox[0 0 %g %g]/Resources<</XObject<<%b>>%b>>%b" % (*box, names, font, entries)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/Contents 4 0 R%b>>" % page,
        stream(b"", drawing),
        *parts,
    ]
    file, table = b"%PDF-1.6\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    end = b"trailer<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, len(file))
    return file + table + end


def fax(compression):
    content = encoded(Image.fromarray(SCAN > 0), "TIFF", compression=compression)
    tags = Image.open(io.BytesIO(content)).tag_v2
    return content[tags[273][0] :][: tags[279][0]]


JPEG = encoded(Image.fromarray(SCAN), "JPEG")
FLATE = b"/Filter/FlateDecode"
FAX = b"/Filter/CCITTFaxDecode/DecodeParms<</K %d/Columns 160/BlackIs1 true>>"
CODINGS = {
    "JPEG": (JPEG, b"/Filter/DCTDecode", 8),
    "deflated JPEG": (zlib.compress(JPEG), b"/Filter[/FlateDecode/DCTDecode]", 8),
    "JPEG 2000": (encoded(Image.fromarray(SCAN), "JPEG2000"), b"/Filter/JPXDecode", 8),
    "raw": (SCAN.tobytes(), b"", 8),
    "hex": (SCAN.tobytes().hex().encode(), b"/Filter/ASCIIHexDecode", 8),
    "deflated": (zlib.compress(SCAN.tobytes()), FLATE, 8),
    "deflated, no checksum": (zlib.compress(SCAN.tobytes())[:-4], FLATE, 8),
    "1 bit": (zlib.compress(np.packbits(SCAN).tobytes()), FLATE, 1),
    "4 bits": (zlib.compress(SCAN[:, ::2].tobytes()), FLATE, 4),
    "16 bits": (zlib.compress(SCAN.repeat(2).tobytes()), FLATE, 16),
    "fax 3": (fax("group3"), FAX % 0, 1),
    "fax 4": (fax("group4"), FAX % -1, 1),
    "fax 4, no closing mark": (fax("group4")[:-2], FAX % -1, 1),
}


@pytest.mark.parametrize("name", CODINGS)
def test_a_scan_is_read_whole_or_not_at_all(name):
    content, coding, depth = CODINGS[name]
    picture = load_picture(pdf([image(content, coding, depth=depth)]))
    assert ((picture[..., 0] > 127) == (SCAN > 127)).all()
    for kept in (len(content) // 2, len(content) * 9 // 10, 9):
        with pytest.raises(InputError, match="damaged"):
            load_picture(pdf([image(content[:kept], coding, depth=depth)]))


def test_other_kinds_of_damage():
    packed = bytearray(zlib.compress(SCAN.tobytes(), 0))
    packed[999] ^= 255
    inside_a_form = stream(b"/Subtype/Form/BBox[0 0 160 120]", WHOLE)
    for file in [
        pdf([image(bytes(packed), FLATE)]),
        pdf([image(zlib.compress(SCAN[:60].tobytes()), FLATE)]),
        pdf([image(JPEG[:2] + bytes(200) + JPEG[202:], b"/Filter/DCTDecode")]),
        pdf([image(JPEG[:-150] + JPEG[-2:], b"/Filter/DCTDecode")]),
        pdf([image(JPEG, b"/Filter/JBIG2Decode", depth=1)]),
        pdf([image(JPEG[:-150], b"/Filter/DCTDecode"), inside_a_form], b"/I1 Do"),
        pdf([b"null"]),
    ]:
        with pytest.raises(InputError, match="an image in it"):
            load_picture(file)


@pytest.mark.parametrize("tenths", [2, 5, 8])
def test_deflated_data_that_runs_into_zeros_is_damaged(tenths):
    grain = np.random.default_rng(1).integers(0, 4, SCAN.shape, "u1")
    packed = zlib.compress((SCAN ^ grain).tobytes())
    spoilt = packed[: len(packed) * tenths // 10].ljust(len(packed), b"\0")
    with pytest.raises(InputError, match="damaged"):
        load_picture(pdf([image(spoilt, FLATE)]))
    without_checksum = load_picture(pdf([image(packed[:-4], FLATE)]))
    assert ((without_checksum[..., 0] > 127) == (SCAN > 127)).all()


def test_checking_a_fax_logs_nothing(caplog):
    content, coding, depth = CODINGS["fax 4, no closing mark"]
    load_picture(pdf([image(content, coding, depth=depth)]))
    assert not caplog.records


def test_a_scanners_open_height_is_no_damage():
    size = TALL.to_bytes(2) + WIDE.to_bytes(2)
    content = JPEG.replace(size, b"\xff\xff" + size[2:], 1)
    picture = load_picture(pdf([image(content, b"/Filter/DCTDecode")]))
    assert ((picture[..., 0] > 127) == (SCAN > 127)).all()


STRIPS = b"".join(b"q 72 0 0 12 0 %d cm /I0 Do Q " % (12 * n) for n in range(4))
PEN = b"9 9 m 30 30 l S "
HALVING_FORM = stream(b"/Subtype/Form/BBox[0 0 160 120]/Matrix[.5 0 0 .5 0 0]", WHOLE)
LOGO = b"q 4 0 0 4 0 0 cm /I1 Do Q "
PLACEMENTS = {
    "72 dpi with a text layer": (pdf([plain(160, 120)], WHOLE + TEXT), (160, 120)),
    "on a white ground": (pdf([plain(160, 120)], b"1 g 0 0 160 120 re f " + WHOLE), (160, 120)),
    "600 dpi in strips": (pdf([plain(600, 100)], STRIPS, (72, 48)), (600, 400)),
    "with margins": (pdf([plain(480, 360)], WHOLE + TEXT, (400, 200)), (1200, 600)),
    "cropped": (pdf([plain(480, 360)], WHOLE, (40, 40)), (120, 120)),
    "turned": (pdf([plain(240, 320)], b"0 120 -160 0 160 0 cm /I0 Do"), (320, 240)),
    "inside a form": (pdf([plain(160, 120), HALVING_FORM], b"2 0 0 2 0 0 cm /I1 Do"), (160, 120)),
    "a fax": (pdf([plain(320, 120)]), (320, 240)),
    "with a fine logo": (pdf([plain(160, 120), plain(64, 64)], WHOLE + LOGO), (160, 120)),
    "written on": (pdf([plain(160, 120)], WHOLE + PEN), (445, 334)),
    "a scan in large units": (pdf([plain(320, 240)], entries=b"/UserUnit 10"), (320, 240)),
    "a drawing in large units": (pdf([], PEN, (36, 18), b"/UserUnit 4"), (400, 200)),
}


@pytest.mark.parametrize("name", PLACEMENTS)
def test_the_resolution_is_that_of_the_scan_as_placed(name):
    file, size = PLACEMENTS[name]
    assert load_picture(file).shape[1::-1] == size
