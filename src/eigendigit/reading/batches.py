"""Which pages are read together."""

from collections.abc import Iterable, Iterator

from eigendigit.data.inputs import Pending

# A batch ends at this many pages or pixels. Crops share the model's call, and the pixels bound
# the memory. Other layouts batch their own fields, so a page of usual size goes alone.
_CROP_BATCH, _PAGE_BATCH = (32, 4_000_000), (8, 500_000)
_GROWTH = 0.25  # a batch's pages, as a share of those before it, so that first results come early


def in_batches(pages: Iterable[Pending], layout: str) -> Iterator[list[Pending]]:
    """Runs of pages to read together: single pages at first, then longer runs of small ones."""
    most_pages, most_pixels = _CROP_BATCH if layout == "number" else _PAGE_BATCH
    batch: list[Pending] = []
    given = pixels = 0
    for page in pages:
        batch.append(page)
        pixels += most_pixels if page.pixels is None else page.pixels
        if pixels >= most_pixels or len(batch) >= min(most_pages, _GROWTH * given):
            yield batch
            batch, given, pixels = [], given + len(batch), 0
    if batch:
        yield batch
