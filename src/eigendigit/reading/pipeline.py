"""The whole flow: decode, then locate, recognise and check."""

from collections.abc import Sequence

from eigendigit.base.arrays import Bytes
from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Pending
from eigendigit.data.pixels import Scan
from eigendigit.fields.values import with_values
from eigendigit.reading import crops
from eigendigit.reading.checking import Found, check
from eigendigit.reading.context import in_context
from eigendigit.reading.job import Job
from eigendigit.reading.locating import View, locate
from eigendigit.reading.orientation import (
    PAGE_PIXELS,
    best_reading,
    first_pixels,
    needs_all_pixels,
)
from eigendigit.reading.results import Page, failed, field_of


def read_pictures(pictures: Sequence[Bytes], job: Job) -> list[list[Found]]:
    """Each picture's fields in reading order: at least one, which may be blank."""
    if job.layout == "number":
        return _read_crops(pictures, job)
    views = [locate(picture, job.layout) for picture in pictures]
    return [in_context(found, job) for found in _read_with_retries(views, job)]


def read_views(views: Sequence[View], job: Job) -> list[list[Found]]:
    """Recognise the places of all the views in one batch, and check each view's."""
    written = [place for view in views for place in view.places if place.ink.size > 1]
    seen = job.reader.recognise([at.grey for at in written], [at.ink for at in written])
    of_place = dict(zip(written, seen, strict=True))
    return [check(view, [of_place.get(place) for place in view.places], job) for view in views]


def _read_with_retries(views: Sequence[View], job: Job) -> list[list[Found]]:
    return [
        best_reading(view, found, lambda other: read_views([other], job)[0], job.reader)
        for view, found in zip(views, read_views(views, job), strict=True)
    ]


def _read_crops(pictures: Sequence[Bytes], job: Job) -> list[list[Found]]:
    """Pictures that a number fills are read whole, and the rest like any page."""
    seen = dict(enumerate(crops.look_whole(pictures, job)))
    unsure = [i for i, one in seen.items() if not crops.is_settled(one, job)]
    views = {i: locate(pictures[i], job.layout) for i in unsure}
    inks = {i: ink for i in unsure if (ink := crops.ink_for(seen[i], views[i])) is not None}
    consulted = job.reader.consult([seen[i] for i in inks], list(inks.values()))
    seen.update(zip(inks, consulted, strict=True))
    rest = [i for i in unsure if i not in inks]
    located = dict(zip(rest, _read_with_retries([views[i] for i in rest], job), strict=True))
    return [
        [
            crops.against_glance(located[i][0], seen[i], views[i])
            if i in located
            else crops.whole_field(seen[i], picture, views.get(i), job)
        ]
        for i, picture in enumerate(pictures)
    ]


def read_scans(pages: Sequence[Pending], job: Job) -> list[tuple[Scan, list[Found]]]:
    """Each page as it was decoded, small if that was enough, with its fields."""
    scans = [page.decode(first_pixels(job.layout)) for page in pages]
    read = list(zip(scans, read_pictures([scan.picture for scan in scans], job), strict=True))
    for i, page in enumerate(pages):
        if needs_all_pixels(*read[i], job.layout):
            scan = page.decode(None)
            read[i] = scan, read_pictures([scan.picture], job)[0]
    return read


def read_batch(pages: Sequence[Pending], job: Job) -> list[Page]:
    """Read some pages together. One that cannot be read gives an error, and spares the others."""
    try:
        if job.forms:
            from eigendigit.reading.forms import read_copy  # slow to import

            return [read_copy(page, job) for page in pages]
        read = zip(pages, read_scans(pages, job), strict=True)
        return [_finished(page, scan, found, job) for page, (scan, found) in read]
    except Exception as error:
        if len(pages) > 1:
            return [result for page in pages for result in read_batch([page], job)]
        cause = f"reading it failed ({type(error).__name__}: {error})"
        cause = str(error) if isinstance(error, InputError) else cause
        return [failed(pages[0].file, pages[0].number, pages[0].count_in_file, cause)]


def _finished(page: Pending, scan: Scan, found: list[Found], job: Job) -> Page:
    too_small = first_pixels(job.layout) < PAGE_PIXELS and scan.picture.shape[1::-1] != scan.size
    shown = page.decode(PAGE_PIXELS) if job.render and too_small else scan
    fields = with_values([field_of(one, page, scan) for one in found], job.decimal)
    rendered = job.render(shown, fields) if job.render else None
    return Page(fields, page.count_in_file, scan.size, found[0].turns, rendered)
