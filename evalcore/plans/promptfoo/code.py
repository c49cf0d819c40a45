"""The code that a configuration holds, as files beside the plan."""

import ast
import json
import re
import shlex
import textwrap
import warnings
from pathlib import Path
from typing import Any

from evalcore.datasets.formats.origin import text_of
from evalcore.datasets.formats.promptfoo.references import names_file
from evalcore.net.http import Network
from evalcore.net.loop import wait_for
from evalcore.net.secrets import safe_excerpt
from evalcore.plans.promptfoo.carrying import Carrying
from evalcore.schema.errors import EvalcoreError
from evalcore.targets.scripts import Script

_FOLDER = "scripts"
_SECONDS_TO_GENERATE = 300
_NOT_IN_THE_CONTEXT = re.compile(r"\bcontext(?: or \{\}| \|\| \{\})?\W{1,3}(?:get\W+)?(provider|trace|logProbs)\b")
_FUNCTION = re.compile(r"(async\s*)?(\(.*?\)\s*=>|function\s*\(.*?\))")
_STATEMENT = re.compile(r"(return|if|for|while|with|from|import|raise|assert)\b|.*;\s*return\b")
_LAST_STATEMENT = re.compile(r"""((?:const|let|var)\s(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|[^"'`])*;)(.+)""")

_ECHO = 'def call_api(prompt, options, context):\n    return {"output": prompt}\n'
_COMMAND = """\
import json
import subprocess
from pathlib import Path


def call_api(prompt, options, context):
    command = [*{words!r}, prompt, json.dumps(options), json.dumps(context)]
    folder = Path(__file__).parent / {folder!r}
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if done.returncode or (done.stderr.strip() and not done.stdout.strip()):
        return {{"error": done.stderr.strip() or f"it exited with {{done.returncode}}"}}
    return {{"output": done.stdout.strip()}}
"""
_RESPONSE = """\
const transformResponse = {function};

module.exports = async function (text) {{
  let json = null;
  try {{
    json = JSON.parse(text);
  }} catch {{}}
  const result = await transformResponse(json, text, {{ response: {{ data: json ?? text, status: 200 }} }});
  if (result?.error) throw new Error(result.error);
  return result?.output ?? result;
}};
"""
_IMPORTED = """async (...given) => {{
  const found = await import({path});
  return (found[{name}] ?? found.default[{name}])(...given);
}}"""


def assertion_call(language: str, code: str, carrying: Carrying) -> str:
    """The function of a `javascript` or `python` assertion."""
    call = carrying.call_to(code, "get_assert") if names_file(code) else None
    if found := _NOT_IN_THE_CONTEXT.search(source_of(call, carrying) if call else code):
        carrying.note(f"An assertion seems to read `{found[1]}` from its context, which does not have it here.")
    if call:
        return call
    if code.startswith("package:"):
        raise ValueError(f"`{code}` is in a package; call it from a file")
    if language == "python":
        return f"{_saved(_python(code.rstrip()), 'python', 'py', carrying)}:get_assert"
    if "\n" not in (code := code.rstrip()):
        declares = _LAST_STATEMENT.fullmatch(code := code.strip().rstrip(";"))
        code = f"{declares[1]} {_returning(declares[2].strip())}" if declares else _returning(code)
    return _saved(_javascript(code), "javascript", "cjs", carrying)


def transform_call(code: object, carrying: Carrying) -> str:
    """The function of a `transform` or a `contextTransform`."""
    if not isinstance(code, str):
        raise ValueError("a transform must be JavaScript, or name a file")
    if names_file(code):
        return carrying.call_to(code, "get_transform")
    is_body = "\n" in code.strip() or re.search(r"\breturn\b", code)
    return _saved(_javascript(code.rstrip() if is_body else _returning(code.strip())), "transform", "cjs", carrying)


def response_call(code: str, carrying: Carrying) -> str:
    """A transform that does to a reply's body what an HTTP provider's `transformResponse` does."""
    if names_file(code):
        path, _, name = carrying.call_to(code, "", _FOLDER).partition(":")
        function = _IMPORTED.format(path=json.dumps(f"./{path}"), name=json.dumps(name or "default"))
    else:
        function = code if _FUNCTION.match(code) else f"(json, text, context) => ({code.rstrip(';')}\n)"
    return _saved(_RESPONSE.format(function=function), "response", "cjs", carrying)


def echo_call(carrying: Carrying) -> str:
    """A provider that replies with its prompt."""
    return f"{_saved(_ECHO, 'echo', 'py', carrying)}:call_api"


def command_call(command: str, carrying: Carrying) -> str:
    """A provider that runs a command."""
    folder = carrying.path_to(carrying.origin.folder or Path(), _FOLDER)
    return f"{_saved(_COMMAND.format(words=shlex.split(command), folder=folder), 'command', 'py', carrying)}:call_api"


def generated_tests(reference: str, config: Any, carrying: Carrying) -> list[Any]:
    """Runs a script that generates tests."""
    call = carrying.call_to(reference, "generate_tests")
    file, colon, name = call.partition(":")
    script = Script(f"{_where(file, carrying)}{colon}{name}", Network(), "tests")
    arguments = [carrying.with_files(config)] if config else []
    try:
        outcome = wait_for(script(*arguments, timeout=_SECONDS_TO_GENERATE))
    except EvalcoreError as error:
        raise ValueError(str(error)) from None
    if not isinstance(outcome.value, list):
        raise ValueError(f"it raised {safe_excerpt(outcome.raised)}" if outcome.raised else "it returned no list")
    carrying.copied(_where(file, carrying))
    carrying.note(f"The tests of `{reference}` were generated once. If a file that it reads changes, import again.")
    return outcome.value


def source_of(call: str, carrying: Carrying) -> str:
    """The text of the user's file that a plan's function is in."""
    return text_of(_where(call.partition(":")[0], carrying))


def _where(file: str, carrying: Carrying) -> Path:
    return (carrying.folder.resolve() / file).resolve()


def _returning(expression: str) -> str:
    return expression if re.match(r"return\b", expression) else f"return {expression};"


def _javascript(body: str) -> str:
    # Indenting would change a text that spans lines.
    body = body if "`" in body else textwrap.indent(body, "  ")
    return f"module.exports = function (output, context) {{\n{body}\n}};\n"


def _python(code: str) -> str:
    body = code if "\n" in code or _STATEMENT.match(code.strip()) else f"return {code}"
    source = f"import json\nimport math\n\n\ndef get_assert(output, context):\n{textwrap.indent(body, '    ')}\n"
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"a `python` assertion is not valid Python: {getattr(error, 'msg', error)}") from None
    return source


def _saved(source: str, stem: str, suffix: str, carrying: Carrying) -> str:
    """Each piece has a file of its own, so that a fault in one breaks no other."""
    return carrying.scripts.setdefault(source, f"{_FOLDER}/{stem}_{len(carrying.scripts) + 1}.{suffix}")
