"""Parquet: a column of encoded pictures, as Hugging Face has it; of lists; or one a pixel."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError, import_extra
from eigendigit.base.memory import require_memory
from eigendigit.datasets.decoding import Encoded
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import InMemory, Loaded, Stored, narrowed
from eigendigit.datasets.names import as_labels, is_index_name, is_label_name, parse_name
from eigendigit.datasets.options import Options

PARQUET_START = b"PAR1"

# As Hugging Face names the files of one table, or its conversions, or Spark.
_SHARD = re.compile(r"(?:(.*)-\d{5}-of-(\d{5}).*|\d{4}|part-\d+.*)\.parquet")
_PICTURES_AT_ONCE = 256


def with_shards_together(paths: Sequence[Path], whole: bool) -> list[list[Path]]:
    """Group the files of one table, such as train-00000-of-00002.parquet and its sequel.

    If the table is wanted `whole`, none may be missing.
    """
    groups: dict[object, list[Path]] = {}
    for path in paths:
        shard = _SHARD.fullmatch(path.name)
        groups.setdefault((path.parent, *shard.groups()) if shard else path, []).append(path)
    for group in groups.values():
        shard = _SHARD.fullmatch(group[0].name)
        if whole and shard and shard[2] and int(shard[2]) != len(group):
            raise InputError(
                f"{group[0]} is one of {int(shard[2])} files, and its folder has {len(group)}."
            )
    return list(groups.values())


class _Table:
    """The rows of one or more files with the same columns."""

    def __init__(self, files: Sequence[File]) -> None:
        self.files, self.where = files, str(files[0])
        self.arrow = import_extra("pyarrow", "parquet", f"{self.where} is Parquet, and reading it")
        self.count, schemas = 0, []
        for file in files:
            with self._opened(file) as content:
                self.count += content.metadata.num_rows
                schemas.append(content.schema_arrow)
            if schemas[-1] != schemas[0]:
                raise InputError(f"{file} has other columns than {self.where}.")
        self.schema = schemas[0]

    @contextmanager
    def _opened(self, file: File) -> Iterator[Any]:
        from pyarrow import parquet

        with file.open() as stream:
            try:
                yield parquet.ParquetFile(stream)
            except self.arrow.ArrowException as error:
                raise InputError(f"{file} is damaged or cut short: {error}") from error

    def columns(self, names: list[str]) -> Any:
        parts = []
        for file in self.files:
            with self._opened(file) as content:
                parts.append(content.read(names, use_threads=False))
        return self.arrow.concat_tables(parts)

    def pictures(self, name: str) -> Iterator[bytes]:
        for file in self.files:
            with self._opened(file) as content:
                for batch in content.iter_batches(_PICTURES_AT_ONCE, columns=[name]):
                    for cell in batch[name].to_pylist():
                        picture = cell.get("bytes") if isinstance(cell, dict) else cell
                        if picture is None:
                            raise InputError(f"{file} has a row whose picture is not in the file.")
                        yield picture

    def values(self, column: Any, name: str) -> Array:
        """A column as an array, with an axis for each level of lists."""
        shape, types = [self.count], self.arrow.types
        column = column.combine_chunks()
        column = getattr(column, "storage", column)  # of an extension type, such as a tensor
        column = column.dictionary_decode() if types.is_dictionary(column.type) else column
        while types.is_nested(column.type) and not column.null_count:
            lengths = np.unique(column.value_lengths().to_numpy())
            if len(lengths) != 1:
                raise InputError(f"{self.where}: the lists of column {name!r} differ in length.")
            shape.append(int(lengths[0]))
            column = column.flatten()
        if column.null_count:
            raise InputError(f"{self.where}: column {name!r} has missing values.")
        values: Array = column.to_numpy(zero_copy_only=False).reshape(shape)
        return (
            as_labels(list(map(str, values.flat))).reshape(shape) if values.dtype == "O" else values
        )

    def labels(self, name: str) -> Array | None:
        """Hugging Face stores a class's place among its names, and -1 in a split without labels."""
        labels = self.values(self.columns([name])[name], name)
        try:
            names = json.loads(self.schema.metadata[b"huggingface"])["info"]["features"][name]
            names = as_labels(list(map(str, names["names"])))
        except (LookupError, TypeError, ValueError):
            return labels
        if (labels == -1).all():
            return None
        are_places = labels.dtype.kind in "iu" and np.isin(labels, range(len(names))).all()
        if are_places and names.dtype.kind == "i":
            return np.asarray(names[labels])
        return labels

    def kind_of(self, column: Any) -> str:
        """One of "picture", "list", "number" and "other"."""
        types, kind = self.arrow.types, getattr(column.type, "storage_type", column.type)
        if types.is_struct(kind):
            return "picture" if kind.get_field_index("bytes") >= 0 else "other"
        if types.is_binary(kind) or types.is_large_binary(kind):
            return "picture"
        if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
            return "list"
        numeric = types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)
        return "number" if numeric else "other"


class _Numbers(Loaded):
    """Columns of numbers, side by side. Text labels become their places among the classes."""

    images_first = True

    def __init__(self, table: _Table, names: list[str]) -> None:
        super().__init__(table.files[0].name, table.where)
        self._table, self.header = table, names

    def load(self) -> Array:
        table = self._table
        require_memory(3 * table.count * len(self.header), f"Loading {self.where}")
        content, columns = table.columns(list(self.header)), []
        for name, column in zip(self.header, content.columns, strict=True):
            values = table.values(column, name)
            if values.dtype.kind == "U":
                self.classes, values = np.unique(values, return_inverse=True)
            columns.append(narrowed(values))
        return np.stack(columns).T


def open_parquet(files: Sequence[File], options: Options) -> list[Stored]:
    """A table of pixels; or each column of images and each column that may be their labels."""
    table = _Table(files)
    if not table.count:
        raise InputError(f"{table.where} holds no images.")
    kinds = {
        column.name: table.kind_of(column)
        for column in table.schema
        if not column.name.startswith("__index_level_")  # pandas' row names
    }
    if not {"picture", "list"} & set(kinds.values()) and len(kinds) > 1:
        worded = [name for name, kind in kinds.items() if kind == "other" and is_label_name(name)]
        names = [name for name, kind in kinds.items() if kind == "number" or name in worded[:1]]
        return [_Numbers(table, names)] if names else []
    found: list[Stored] = []
    named = [name for name in kinds if is_label_name(name) or parse_name(name).role == "labels"]
    named = [str(options.labels)] if options.labels in kinds else named
    named = named or [n for n in kinds if kinds[n] == "number" and not is_index_name(n)]
    for name, kind in kinds.items():
        where = f"{table.where}, column {name!r}"
        if kind == "picture":
            found.append(Encoded(name, where, table.count, partial(table.pictures, name)))
        elif name in named or len(kinds) == 1:
            if (labels := table.labels(name)) is not None:
                found.append(InMemory(name, where, labels))
        elif kind == "list":
            found.append(InMemory(name, where, table.values(table.columns([name])[name], name)))
            found[-1].images_first = True
    return found
