"""The `table` layout: the cells of every table, and the writing around them."""

from eigendigit.page.layouts.place import Place
from eigendigit.page.layouts.table.cells import cell_places
from eigendigit.page.layouts.table.finding import find_tables
from eigendigit.page.layouts.table.outside import outside_places
from eigendigit.page.ruling.removal import Writing


def table_places(writing: Writing) -> list[Place]:
    """Every cell of every table, row by row, and then what lies outside. Nothing, with no table."""
    tables = find_tables(writing)
    if not tables.grids:
        return []
    cells = [cell for number in range(len(tables.grids)) for cell in cell_places(tables, number)]
    return cells + outside_places(tables)
