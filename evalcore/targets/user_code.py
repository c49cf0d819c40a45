"""Loads and calls a user's Python function."""

import ast
import asyncio
import contextlib
import contextvars
import functools
import inspect
import operator
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evalcore.net import freezes, watchdog
from evalcore.net.secrets import remember_environment, scrub
from evalcore.net.workdir import working_folder
from evalcore.schema.base import digest, suggest
from evalcore.schema.errors import UsageError
from evalcore.targets import user_modules, user_threads
from evalcore.targets.user_sources import own_modules, parsed
from evalcore.targets.user_threads import Returned, UserCodeError, UserLoop

# An import may load a model, so it is given much longer than a call.
_SHORTEST_IMPORT_LIMIT = 30
_CALLS_IN_AN_IMPORT = 10
_LONGEST_NAME = 400
_LARGEST_PINNED_FILE = 10_000_000
# Code has its own hash. A key may be renewed before a resume, and a run itself changes a cache or a log.
_NOT_PINNED = re.compile(r"(?i)\A\.|\.(py|env|log|pem|key)\Z|cache|credential|secret|token|api.?key|service.?account")

NOT_IMPORTABLE = "given_to_evaluate"
"""Stands for the module of a function that only the program that handed it over can call."""


class _Given(NamedTuple):
    functions: Mapping[str, Callable[..., Any]]
    loop: UserLoop | None


_given = contextvars.ContextVar[_Given | None]("given_code", default=None)


@contextlib.contextmanager
def given_code(
    functions: Mapping[str, Callable[..., Any]], loop: asyncio.AbstractEventLoop | None = None
) -> Iterator[None]:
    """Has runs in this block take these functions for the `call` of their keys, and run coroutines on this loop."""
    borrowing = user_threads.borrowed(loop) if loop else contextlib.nullcontext()
    with borrowing as borrowed, _given.set(_Given(functions, borrowed)):
        yield


def given_function(call: str) -> Callable[..., Any] | None:
    """The function that a program has handed over for a `call`, if any."""
    return given.functions.get(call) if (given := _given.get()) else None


class UserFunction:
    """A function, sync or async, that is given only the arguments it names."""

    def __init__(self, path: str, base_dir: Path, key: str, timeout: float) -> None:
        functions, self._loop = _given.get() or _Given({}, None)
        self._timeout = timeout
        self._path = path.removeprefix(f"{NOT_IMPORTABLE}:")
        self._base_dir = base_dir
        self._is_given = path in functions
        watchdog.allow(timeout)
        dotted = path.replace(".py:", ":").replace("/", ".")
        # A function that was handed over has its module's hash too, so that a command can resume its run.
        self._module, _, name = dotted.rpartition(":" if ":" in dotted else ".")
        if path not in functions and path.startswith(f"{NOT_IMPORTABLE}:"):
            raise UsageError(
                f"{key}: `{path.partition(':')[2]}` exists only in the program that gave it to `evalcore.evaluate`; "
                "resume or rescore the run there, or move the function to a module that can be imported"
            )
        try:
            if path in functions:
                self.function, self._import = functions[path], user_modules.Import()
            else:
                self.function = self._load(name, base_dir)
        except UserCodeError as error:
            remember_environment()
            raise UsageError(scrub(f"{key}: cannot load `{path}` from {base_dir}: it {error}")) from None
        self._variables_seen = len(os.environ)
        remember_environment()
        try:
            self.parameters = dict(inspect.signature(self.function).parameters)
        except TypeError, ValueError:
            raise UsageError(f"{key}: `{path}` is not a function whose parameters can be read") from None
        self._folder = self._import.moved_to

    @property
    def is_async(self) -> bool:
        """Whether it runs on a loop, which users' other coroutines share."""
        return inspect.iscoroutinefunction(self.function)

    def code_hash(self) -> str:
        """A hash of its module and of all that it imports, apart from libraries, comments and layout."""
        files = own_modules(self._module, as_loaded=self._is_given) if self._module != NOT_IMPORTABLE else {}
        return digest({name: ast.unparse(parsed(file)) for name, file in files.items()} or source_of(self.function))

    def files_read(self) -> list[str]:
        """The project's files, such as prompts, that were read when its module was imported."""
        roots = [self._base_dir.resolve(), working_folder().resolve()]
        roots += [Path(file).parent for file in self._import.stamps.copy() if file.endswith(".py")]
        return sorted(
            file
            for file, then in self._import.stamps.copy().items()
            if then and then[1] <= _LARGEST_PINNED_FILE and _is_pinned(Path(file), roots)
        )

    async def __call__(self, case_id: str, first: Any, /, **offered: Any) -> Returned:
        """Calls it with the offered values that it names. A first parameter of any other name gets `first`."""
        named = {name: value for name, value in offered.items() if name in self.parameters}
        leading = [first] if self.parameters and next(iter(self.parameters)) not in named else []
        if self._folder:
            # The folder was put back after the import, and the function's own paths start from there.
            os.chdir(self._folder)
            self._folder = None
        try:
            with user_modules.current_import.set(self._import):
                call = functools.partial(self.function, *leading, **named)
                start = functools.partial(user_threads.call, call, self._timeout, self._loop)
                if not (known := freezes.current.get()):
                    return await start()
                return await known.call(f"`{self._path}` on case {case_id!r}"[:_LONGEST_NAME], start)
        finally:
            # The function may have loaded a .env file of its own.
            if self._variables_seen != len(os.environ):
                self._variables_seen = len(os.environ)
                remember_environment()

    def _load(self, name: str, base_dir: Path) -> Any:
        if not self._module:
            raise UserCodeError("is not written as module:function")
        seconds = max(_SHORTEST_IMPORT_LIMIT, _CALLS_IN_AN_IMPORT * self._timeout)
        with watchdog.allowing(seconds):
            module, self._import = user_modules.load(self._module, base_dir, seconds)
        try:
            return operator.attrgetter(name)(module)
        except AttributeError:
            functions = (known for known, value in vars(module).items() if callable(value))
            raise UserCodeError(f"has no `{name}`. {suggest(name, functions)}") from None


def _is_pinned(file: Path, roots: list[Path]) -> bool:
    within = (file.relative_to(root).parts for root in roots if file.is_relative_to(root))
    return any(not any(map(_NOT_PINNED.search, parts)) for parts in within)


def source_of(function: Callable[..., Any]) -> str:
    """What can be told of a function that was not loaded from a file of the user's."""
    try:
        return inspect.getsource(function)
    except OSError, TypeError:
        code = getattr(function, "__code__", None)
        return repr([code.co_code, [value for value in code.co_consts if not inspect.iscode(value)]]) if code else ""
