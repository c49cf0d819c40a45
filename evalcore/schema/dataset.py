"""Datasets as a plan names them and as the store keeps them."""

from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from evalcore.schema.base import Name, Record, Spec, as_list


class DatasetRef(Spec):
    """A dataset file, or one stored in the project."""

    path: str | None = None
    """A file, relative to the plan."""
    name: Name | None = None
    """A stored dataset. With `path`, the name to store the file under."""
    version: str | None = None
    """A stored version; the latest by default."""
    columns: dict[str, str] = {}
    """The column that holds each case field, such as `{input: Question}`."""

    @model_validator(mode="after")
    def _names_something(self) -> "DatasetRef":
        if not (self.path or self.name or self.version):
            raise ValueError("give the `path` of a file or the `name` of a stored dataset")
        return self


def _as_refs(value: Any) -> Any:
    return [{"path": item} if isinstance(item, str) else item for item in as_list(value) or []]


DatasetRefs = Annotated[list[DatasetRef], BeforeValidator(_as_refs)]


class DatasetVersion(Record):
    """A list of cases that never changes. Its id is a hash of them."""

    id: str
    rows: int
    fields: dict[str, int]
    """How many cases have each field or column."""
