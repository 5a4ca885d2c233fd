"""The layouts. Each turns a picture's writing into its places, in reading order."""

from collections.abc import Callable, Mapping

from eigendigit.page.layouts.crop import number_places
from eigendigit.page.layouts.lines import page_places
from eigendigit.page.layouts.place import Place
from eigendigit.page.layouts.table import table_places
from eigendigit.page.ruling.removal import Writing

LAYOUTS: Mapping[str, Callable[[Writing], list[Place]]] = {
    "page": page_places,
    "number": number_places,
    "table": table_places,
}
