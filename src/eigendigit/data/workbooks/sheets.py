"""Opening a spreadsheet of any format."""

import io
import zipfile

from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.data.workbooks.cells import Sheet

_COPIES = 4  # of an unzipped workbook that are in memory while it is read


def read_sheets(content: bytes, name: str) -> list[Sheet]:
    """The visible sheets of an .xlsx, .ods or .xls. `name` stands for it in messages."""
    try:
        if not content.startswith(b"PK"):
            from eigendigit.data.workbooks.xls import read_xls

            return read_xls(content)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            require_memory(_COPIES * sum(part.file_size for part in archive.infolist()), name)
            parts = {part: archive.read(part) for part in archive.namelist()}
        if "content.xml" in parts:
            from eigendigit.data.workbooks.ods import read_ods

            return read_ods(parts["content.xml"], name)
        from eigendigit.data.workbooks.xlsx import read_xlsx

        return read_xlsx(parts, name)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # on damaged files, the parsers raise nearly every built-in error
        raise InputError(f"{name} is not a spreadsheet that can be read ({error}).") from error
