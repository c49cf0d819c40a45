"""What is learnt about a file while it is read, and the other files that it may name."""

import glob
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalcore.datasets.formats.files import LONGEST_CELL, NOT_UTF8, FileError, check_size

SCHEME = "file://"


@dataclass
class Origin:
    """Where some rows come from."""

    folder: Path | None = None
    """Where the files that it names are looked for. An upload has none, and may name no file."""
    confined: bool = True
    """It may name only what lies in that folder or the working one, and nothing hidden, such as `.env`."""
    generate: Callable[[str, Any], list[Any]] | None = None
    """Runs a script that makes tests, given its settings. Only an import that was told to has one."""
    formats: dict[str, None] = field(default_factory=dict)
    """The tools whose shapes were recognised, in order."""
    notes: dict[str, None] = field(default_factory=dict)
    """What its reader should know, each said once."""
    named: dict[Path, None] = field(default_factory=dict)
    """The other files that it has named."""
    patterns: dict[tuple[Path, str], list[Path]] = field(default_factory=dict)
    """What each pattern matched, by its folder and its text."""
    is_table: bool = False
    """Its values are cells, which are all text."""
    answer_styles: set[str] = field(default_factory=lambda: {"label", "text", "number"})
    """The ways of naming the right choice that fit every multiple-choice row so far."""
    is_surveyed: bool = False
    """Every row has been seen."""

    def files(self, reference: str, beside: Path | None = None) -> list[Path]:
        """The files that `file://PATTERN` stands for. A `ValueError` says why there are none."""
        name = reference.removeprefix(SCHEME)
        if not self.folder:
            raise ValueError(f"it names the file `{name}`, which an upload cannot read; put its text here")
        folder = beside or self.folder
        matches = [name] if (folder / name).is_file() else sorted(glob.iglob(name, root_dir=folder, recursive=True))
        if not (found := [folder / match for match in matches if (folder / match).is_file()]):
            raise ValueError(f"there is no file `{name}` in {folder}")
        if self.confined and not all(_lies_in(file, self.folder) or _lies_in(file, Path()) for file in found):
            raise ValueError(f"`{name}` is hidden or lies outside the working folder, so a dataset cannot read it")
        self.named |= dict.fromkeys(found)
        if matches != [name]:
            self.patterns[folder, name] = found
        return found


def text_of(file: Path) -> str:
    """A file that another names. A `ValueError` says why it cannot be read."""
    try:
        check_size(file.stat().st_size, LONGEST_CELL)
        return file.read_bytes().decode("utf-8-sig")
    except (FileError, OSError, UnicodeDecodeError) as error:
        raise ValueError(f"{file.name}: {NOT_UTF8 if isinstance(error, UnicodeDecodeError) else error}") from None


def _lies_in(file: Path, folder: Path) -> bool:
    file, folder = file.resolve(), folder.resolve()
    return file.is_relative_to(folder) and not any(part.startswith(".") for part in file.relative_to(folder).parts)
