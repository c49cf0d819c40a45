"""Puts the docstring under each field into a model's JSON Schema.

Pydantic's `use_attribute_docstrings` does this too, but parses the source at import, which every run would wait for.
"""

import ast
import functools
import inspect
import itertools
import sys
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Adds the descriptions that the schema lacks."""
    for base in model.__mro__:
        for name, text in _docstrings(base.__module__).get(base.__name__, {}).items():
            if field := model.model_fields.get(name):
                schema["properties"].get(field.alias or name, {}).setdefault("description", text)


@functools.cache
def _docstrings(module: str) -> dict[str, dict[str, str]]:
    if not module.startswith("evalcore."):
        return {}
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: _of_fields(node) for node in tree.body if isinstance(node, ast.ClassDef)}


def _of_fields(definition: ast.ClassDef) -> dict[str, str]:
    found = {}
    for statements in itertools.pairwise(definition.body):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found
