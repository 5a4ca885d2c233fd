import io

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from eigendigit import InputError
from eigendigit.data import inputs
from eigendigit.data.inputs import find_inputs, pending_pages
from tests.data.test_pictures import GREY, INK, encoded, ink_of, pages


def scans(source, enough=None):
    return [page.decode(enough) for item in find_inputs(source) for page in pending_pages(item)]


def tiff(*frames):
    """Each frame is its pixels and its tags."""
    with TiffImagePlugin.AppendingTiffWriter(content := io.BytesIO(), new=True) as writer:
        for pixels, tags in frames:
            Image.fromarray(pixels).save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
    return content.getvalue()


@pytest.mark.parametrize("format_", ["TIFF", "PNG", "JPEG", "BMP"])
def test_oblong_pixels_are_made_square(format_):
    fax = encoded(Image.fromarray(GREY[::2]), format_, dpi=(200, 100))
    stretched = Image.open(io.BytesIO(fax)).resize((80, 48), Image.Resampling.NEAREST)
    for scan in scans([fax, Image.open(io.BytesIO(fax)), stretched]):
        assert (ink_of(scan.picture) == INK).all()
    assert scans(fax, enough=400)[0].size == (80, 48)


@pytest.mark.parametrize("format_", ["TIFF", "PNG", "JPEG"])
def test_oblong_pixels_turn_with_their_picture(format_):
    exif = Image.Exif()
    exif[274] = 6
    [scan] = scans(encoded(Image.fromarray(GREY[::2].T[::-1]), format_, dpi=(100, 200), exif=exif))
    assert (ink_of(scan.picture) == INK).all()


def test_each_page_of_a_fax_has_its_own_pixels_and_nonsense_is_ignored():
    fax = tiff((GREY[::2], {282: 200, 283: 100}), (GREY, {}), (GREY, {282: 72, 283: 1}))
    assert [scan.size for scan in scans(fax)] == [(80, 48)] * 3


@pytest.mark.parametrize("tags", [{254: 1}, {255: 2}, {254: 4}])
def test_a_thumbnail_or_mask_is_no_page_wherever_it_stands(tags):
    small = GREY[::4, ::4], tags
    for file in (tiff(small, (GREY, {})), tiff((GREY, {}), small)):
        assert [scan.size for scan in scans(file)] == [(80, 48)]
    assert [scan.size for scan in scans(tiff(small))] == [(20, 12)]


def test_every_image_of_a_heic_is_a_page():
    import pillow_heif

    file = pillow_heif.from_pillow(Image.fromarray(GREY).convert("RGB"))
    file.add_from_pillow(Image.fromarray(GREY.T).convert("RGB"))
    file.save(content := io.BytesIO())
    first, second = (ink_of(scan.picture) for scan in scans(content))
    assert (first == INK).all()
    assert (second == INK.T).all()


@pytest.mark.parametrize("format_", ["GIF", "WEBP", "PNG", "MPO"])
def test_further_frames_are_named(format_):
    with pytest.warns(UserWarning, match="<image 1> has several frames"):
        [scan] = scans(pages(format_, [Image.fromarray(GREY), Image.fromarray(GREY[::-1])]))
    assert (ink_of(scan.picture) == INK).all()


@pytest.mark.filterwarnings("error")
def test_a_phones_preview_is_passed_over_in_silence():
    exif = Image.Exif()
    exif[274] = 6
    photo = pages("MPO", [Image.fromarray(GREY.T[::-1]), Image.new("L", (9, 9))], exif=exif)
    assert (ink_of(scans(photo)[0].picture) == INK).all()


def test_a_linked_folder_is_named(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    (tmp_path / "again").symlink_to(tmp_path)
    with pytest.warns(UserWarning, match="again, a link to a folder"):
        assert len(scans(tmp_path)) == 1


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("enough", [None, 900])
def test_a_jpeg_that_closes_early_is_damaged_and_one_that_ends_in_grey_is_not(mode, enough):
    noise = np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8)
    noise[64:] = 128
    whole = encoded(Image.fromarray(noise).convert(mode), "JPEG")
    assert scans(whole, enough)[0].size == (96, 96)
    with pytest.raises(InputError, match="damaged"):
        scans(whole[: len(whole) // 2] + whole[-2:], enough)


@pytest.mark.parametrize("shape", [(100_000, 3), (3, 100_000)])
def test_a_thread_of_a_picture_is_refused(shape):
    with pytest.raises(InputError, match="1,000 times as long"):
        scans(np.zeros(shape, np.uint8))


def test_a_page_too_long_for_opencv_4_is_reduced_and_keeps_its_size(monkeypatch):
    monkeypatch.setattr(inputs, "_warps_any_length", lambda: False)
    [scan] = scans(np.tile(GREY, 430))
    assert (scan.size, scan.picture.shape) == ((34_400, 48), (42, 30_000))
