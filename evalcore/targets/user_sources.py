"""Finds the source files of a user's function, without running any of them."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

Stamp = tuple[int, int] | None


def own_modules(name: str, *, as_loaded: bool = False) -> dict[str, str]:
    """The files of a module and of all that it imports, by name, apart from libraries.

    A program may have loaded one from outside its search path, as pytest can. With `as_loaded`, that file counts.
    """
    found: dict[str, str] = {}
    wanted = [name]
    for module in wanted:
        parent = module.rpartition(".")[0]
        needs = [parent] if parent else []
        file = (as_loaded and getattr(sys.modules.get(module), "__file__", None)) or _file_of(module)
        if isinstance(file, str) and file.endswith(".py") and not is_library(file):
            found[module] = os.path.realpath(file)
            needs += _imports(parsed(file), module if file.endswith("__init__.py") else parent)
        wanted += [other for other in dict.fromkeys(needs) if other not in wanted]
    return found


def is_library(file: str) -> bool:
    """Whether a file belongs to Python, to an installed package or to evalcore."""
    return "site-packages" in file or "dist-packages" in file or file.startswith(_library_folders())


def stamp(file: str) -> Stamp:
    """Something that changes when the file does."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def content_hash(file: str) -> str:
    """A hash of a file, which is empty if the file cannot be read."""
    try:
        with open(file, "rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()[:16]
    except OSError:
        return ""


def parsed(file: str) -> ast.Module:
    """A file's syntax tree. It is empty if the file is broken, which importing it will report."""
    return _parsed(file, stamp(file))


@functools.lru_cache(1024)
def _parsed(file: str, _: Stamp) -> ast.Module:
    try:
        return ast.parse(Path(file).read_bytes())
    except OSError, SyntaxError, ValueError:
        return ast.Module()


@functools.cache
def _library_folders() -> tuple[str, ...]:
    return sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[1]) + os.sep


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (source, *(f"{source}.{alias.name}" for alias in node.names))


def _file_of(module: str) -> str | None:
    """The file that a fresh import would read."""
    first, *rest = module.split(".")
    if first == "__main__":
        return getattr(sys.modules.get(module), "__file__", None)
    specs = (finder.find_spec(first, None) for finder in sys.meta_path if first not in sys.stdlib_module_names)
    spec = next(filter(None, specs), None)
    for part in rest:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
        if spec and not spec.has_location:
            # A namespace package would look for its parent among the modules that have been imported.
            spec.submodule_search_locations = [os.path.join(folder, part) for folder in folders]
    return spec.origin if spec and spec.has_location else None
