"""Loads and calls a user's Python function."""

import asyncio
import functools
import inspect
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evalcore.net.loop import exit_as_error, in_daemon_thread
from evalcore.schema.errors import UsageError


class UserFunction:
    """A function, sync or async, that is given only the arguments it names."""

    def __init__(self, path: str, base_dir: Path, key: str) -> None:
        if str(base_dir) not in sys.path:
            sys.path.insert(0, str(base_dir))
        try:
            self._function: Callable[..., Any] = pkgutil.resolve_name(path.replace(".py:", ":").replace("/", "."))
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
