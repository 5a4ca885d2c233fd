"""The IDs on a pile of copies, and which of them are there twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field, Value
from eigendigit.fields.form import Form

Key = tuple[str | None, str | None, Value]  # a form, its field, and an ID


class Ids:
    """Gathers the IDs that should be unique, or are on a roster.

    Attributes:
        pages: The file and page of each copy that has an ID.
    """

    def __init__(self, forms: Sequence[Form]) -> None:
        self._are_unique: dict[tuple[str | None, str | None], bool] = {
            (form.name, one.name): one.unique
            for form in forms
            for one in form.fields
            if one.unique or one.roster
        }
        self.pages: dict[Key, list[tuple[str, int]]] = defaultdict(list)

    def add(self, field: Field) -> bool:
        """Whether it is the field of such an ID. Any other is ignored."""
        is_id = (field.form, field.name) in self._are_unique
        if is_id and field.value is not None:
            self.pages[field.form, field.name, field.value].append((field.file, field.page))
        return is_id

    def is_duplicate(self, key: Key) -> bool:
        return len(self.pages.get(key, ())) > 1 and self._are_unique[key[:2]]

    def flagged(self, field: Field) -> Field:
        """To review, if its ID has been added twice so far."""
        key = field.form, field.name, field.value
        if not self.is_duplicate(key) or Doubt.DUPLICATE in field.doubts:
            return field
        reason = "; ".join(filter(None, (field.reason, Doubt.DUPLICATE.sentence)))
        doubts = (*field.doubts, Doubt.DUPLICATE)
        return replace(field, status="review", reason=reason, doubts=doubts)
