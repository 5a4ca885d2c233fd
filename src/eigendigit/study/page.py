"""The templates of the report. They escape every value, so labels and file names stay text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("eigendigit.study"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"share": "{:.2%}".format, "count": "{:,}".format}
    return environment
