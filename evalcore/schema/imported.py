"""What a plan remembers of the import that wrote it."""

from evalcore.schema.base import Spec


class ImportedFrom(Spec):
    """A configuration, and the files of it that the import copied. Paths start at the plan."""

    configuration: str
    generate_tests: bool = False
    """The import ran the scripts that make tests."""
    copies: dict[str, str] = {}
    """The hash of each copied file. A run is refused if one is still there and has changed."""
    patterns: dict[str, list[str]] = {}
    """The files that each of its patterns matched. A run is refused if one now matches another."""
