"""Keeps an imported plan from passing on its copy of a file that has since been edited."""

import glob
import hashlib
import os
import re
import shlex
from pathlib import Path

from evalcore.schema.errors import UsageError
from evalcore.schema.plan import Plan
from evalcore.schema.text import excerpt

_WRITTEN_BY_THE_IMPORT = r"plan(-\d+)?\.yaml|tests(-\d+)?\.jsonl|scripts/[a-z]+_\d+\.(py|cjs)"


def hash_of(file: Path) -> str:
    """A hash of a file that is the same whichever line endings Git checks it out with."""
    try:
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None


def refuse_stale_copies(plan: Plan, folder: Path) -> None:
    """Raises `UsageError` if a file was edited or added. Once a file is deleted, the plan's copy is the only one."""
    if not (imported := plan.imported):
        return
    hashes = {folder / name: then for name, then in imported.copies.items()}
    changed = [_shown(file) for file, then in hashes.items() if os.path.isfile(file) and hash_of(file) != then]
    added = [_shown(file) for pattern, then in imported.patterns.items() for file in _new_files(pattern, then, folder)]
    if not (changed or added):
        return
    names, verb, key = (changed, "changed", "copies") if changed else (added, "appeared", "patterns")
    command = ["evalcore", "import", _shown(folder / imported.configuration), "--output", _shown(folder)]
    command += ["--project", plan.project, *["--generate-tests"] * imported.generate_tests, "--replace"]
    raise UsageError(
        f"{excerpt(', '.join(names), 300)} {verb} after the import, so the plan would test an old copy. "
        f"Import again with `{shlex.join(command)}`, which overwrites your edits to the plan and its tests. "
        f"To keep the copy, remove its entry from `imported.{key}`."
    )


def _new_files(pattern: str, then: list[str], folder: Path) -> list[Path]:
    home = folder.resolve()
    now = {(home / name).resolve() for name in glob.iglob(pattern, root_dir=home, recursive=True)}
    new = filter(Path.is_file, now - {(home / name).resolve() for name in then})
    names = {file: Path(os.path.relpath(file, home)).as_posix() for file in new}
    return sorted(file for file, name in names.items() if not re.fullmatch(_WRITTEN_BY_THE_IMPORT, name))


def _shown(path: Path) -> str:
    return os.path.relpath(path.resolve())
