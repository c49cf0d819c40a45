"""Loads and calls a user's Python function."""

import asyncio
import functools
import importlib
import inspect
import pkgutil
import re
import sys
import threading
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from evalcore.net.loop import exit_as_error, in_daemon_thread
from evalcore.schema.errors import UsageError

_loading = threading.Lock()
_loaded_files: dict[str, object] = {}


def _load(name: str, base_dir: Path) -> Any:
    """What a dotted name stands for in a plan's folder.

    A process that lives on may hold a module of that name from another plan's folder, or from before an edit.
    """
    package = re.split(r"[.:]", name)[0]
    with _loading:
        sys.path[:] = [str(base_dir), *(entry for entry in sys.path if entry != str(base_dir))]
        importlib.invalidate_caches()
        here = PathFinder.find_spec(package, [str(base_dir)])
        if here and package != "evalcore":
            folders = map(Path, here.submodule_search_locations or ())
            files = sorted(
                {*(file for folder in folders for file in folder.rglob("*.py")), Path(here.origin or base_dir)}
            )
            state = [(file.resolve(), file.stat().st_mtime_ns) for file in files if file.is_file()]
            if _loaded_files.setdefault(package, state) != state:
                _loaded_files[package] = state
                for module in [module for module in sys.modules if module.partition(".")[0] == package]:
                    del sys.modules[module]
        return pkgutil.resolve_name(name)


class UserFunction:
    """A function, sync or async, that is given only the arguments it names."""

    def __init__(self, path: str, base_dir: Path, key: str) -> None:
        try:
            self._function: Callable[..., Any] = _load(path.replace(".py:", ":").replace("/", "."), base_dir)
            self.parameters = dict(inspect.signature(self._function).parameters)
        except Exception as error:
            raise UsageError(f"{key}: cannot load `{path}` from {base_dir}: {type(error).__name__}: {error}") from None

    async def __call__(self, first: Any, **offered: Any) -> Any:
        """Calls it with the offered values that it names. A first parameter of any other name gets `first`."""
        named = {name: value for name, value in offered.items() if name in self.parameters}
        leading = [first] if self.parameters and next(iter(self.parameters)) not in named else []
        call = functools.partial(self._function, *leading, **named)
        result = call() if inspect.iscoroutinefunction(self._function) else await in_daemon_thread(call)
        try:
            return await result if inspect.isawaitable(result) else result
        except SystemExit as error:
            raise exit_as_error(error) from None
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            # Nobody stopped this row, which would otherwise stay pending with no reason.
            raise RuntimeError("something that the function awaited was cancelled") from None
