"""Turns a promptfoo configuration into plans and datasets."""

import glob
import json
import posixpath
from functools import partial
from pathlib import Path
from typing import Any

from evalcore.datasets.formats.files import Row
from evalcore.datasets.formats.json_values import text
from evalcore.datasets.formats.origin import Origin
from evalcore.datasets.formats.promptfoo.assertions import number
from evalcore.datasets.formats.promptfoo.references import items_in, names_code, without_refs
from evalcore.datasets.formats.promptfoo.suite import Test, tests_of
from evalcore.datasets.reading import VARIABLE_FILES, cases_from
from evalcore.metrics.patterns import compiled
from evalcore.plans.copies import hash_of
from evalcore.plans.documents import LARGEST_PLAN
from evalcore.plans.promptfoo.carrying import Carrying, as_plain
from evalcore.plans.promptfoo.code import generated_tests
from evalcore.plans.promptfoo.prompts import prompts_of
from evalcore.plans.promptfoo.providers import Provider, paced, providers_of, target_of, timed
from evalcore.plans.promptfoo.suites import Sorter
from evalcore.plans.promptfoo.writing import plan_keys, rows_of
from evalcore.schema.base import Record, validate
from evalcore.schema.errors import UsageError
from evalcore.schema.plan import Plan
from evalcore.schema.references import variables_in
from evalcore.schema.text import excerpt, printable, walk
from evalcore.schema.yaml_text import to_yaml
from evalcore.store.files import replacing

_READ = {"description", "prompts", "providers", "targets", "tests", "scenarios", "defaultTest", "env"}
_OPTIONS = ("evaluateOptions", "commandLineOptions")
_NO_COUNTERPART = {
    "extensions": "hooks are not run",
    "nunjucksFilters": "filters of your own are not run",
    "derivedMetrics": "metrics are not computed from others; `evalcore query` can do that",
    "redteam": "its attacks are not carried over; a plan with mode: redteam_single_turn makes its own",
    "tracing": "spans are not collected for assertions",
}
_CHANGING_THE_TESTS = ("filter", "var", "tests", "prompts", "providers", "assertions", "promptPrefix", "promptSuffix")
_PLACES_NAMED = 4


class LeftOut(Record):
    """Something that was not carried over."""

    reason: str
    places: list[str]

    def __str__(self) -> str:
        more = len(self.places) - _PLACES_NAMED
        return f"{', '.join(self.places[:_PLACES_NAMED])}{f' and {more} more' * (more > 0)}: {self.reason}"


class ImportedPlan(Record):
    """A plan that an import wrote."""

    path: Path
    cases: int
    variants: list[str]


class Imported(Record):
    """What an import wrote, and what it could not."""

    plans: list[ImportedPlan]
    variables: list[str]
    """The environment variables that the plans name."""
    notes: list[str]
    """What was carried over, but works in another way here."""
    left_out: list[LeftOut]


def import_promptfoo(
    file: str | Path,
    output: str | Path,
    *,
    project: str | None = None,
    generate_tests: bool = False,
    replace: bool = False,
) -> Imported:
    """Writes a plan and a dataset that do what a promptfoo configuration does. It calls no provider.

    Args:
        file: The configuration, in YAML or JSON.
        output: The folder to write to.
        project: The plan's project; by default, the name of the configuration's folder.
        generate_tests: Runs the scripts that generate tests. Without it, no code is run.
        replace: Overwrites the files of an earlier import. Without it, no file is replaced.

    Example:
        imported = evalcore.import_promptfoo("promptfooconfig.yaml", "evals")
        assert not imported.left_out
    """
    file, folder = Path(file), Path(output)
    carrying = Carrying(Origin(file.parent, confined=False), folder)
    if generate_tests:
        carrying.origin.generate = partial(generated_tests, carrying=carrying)
    try:
        configuration = _read(file, carrying)
        options = {key: value for name in _OPTIONS for key, value in configuration.get(name, {}).items()}
        sorter, limits = _sorted(configuration, options, carrying), _limits(options, carrying)
    except ValueError as error:
        raise UsageError(str(error) if str(error).startswith(file.name) else f"{file}: {error}") from None
    project = project or file.resolve().parent.name or "imported"
    title = excerpt(printable(" ".join(text(configuration.get("description") or project).split())), 150)
    plans: dict[str, tuple[Row, list[Row]]] = {}
    guard = _guard(file, carrying)
    for count, suite in enumerate((suite for suites in sorter.suites.values() for suite in suites), 1):
        suite.repeats, ending = suite.repeats or options.get("repeat"), f"-{count}" * (count > 1)
        names = {"name": title + ending.replace("-", " "), "project": project, "dataset": f"tests{ending}.jsonl"}
        plan, rows = names | plan_keys(suite, sorter.definitions, limits, carrying) | guard, as_plain(rows_of(suite))
        validate(Plan, plan, f"the plan of {file}")
        cases_from([row | {VARIABLE_FILES: None} for row in rows], f"the tests of {file}")
        plans[f"plan{ending}.yaml"] = as_plain(plan), rows
    variables = sorted(variables_in([plan for plan, _ in plans.values()]))
    _note_what_was_copied(file, variables, carrying)
    left_out = [LeftOut(reason=reason, places=list(places)) for reason, places in carrying.left_out.items()]
    _write(folder, _files(plans, left_out, carrying), replace=replace, sources=[file, *carrying.origin.named])
    return Imported(
        plans=[
            ImportedPlan(path=folder / name, cases=len(rows), variants=list(plan.get("variants", ())))
            for name, (plan, rows) in plans.items()
        ],
        variables=variables,
        notes=list(carrying.origin.notes),
        left_out=left_out,
    )


def _guard(file: Path, carrying: Carrying) -> Row:
    """The plan's key that stops a run once the configuration would be imported differently."""
    copies = {carrying.relative(copied): hash_of(copied) for copied in (file, *carrying.copied_files())}
    patterns = {
        posixpath.join(glob.escape(carrying.relative(folder)), pattern): list(map(carrying.relative, found))
        for (folder, pattern), found in carrying.origin.patterns.items()
    }
    keys = {"generate_tests": bool(carrying.origin.generate), "copies": copies, "patterns": patterns}
    return {"imported": {"configuration": carrying.relative(file)} | {key: got for key, got in keys.items() if got}}


def _note_what_was_copied(file: Path, variables: list[str], carrying: Carrying) -> None:
    for name in (name for name in carrying.credentials.values() if name in variables):
        carrying.note(f"A credential in the configuration was not copied. Put it in the variable {name}.")
    names = excerpt(", ".join(map(carrying.name_of, (file.resolve(), *carrying.copied_files()))), 300)
    carrying.note(f"These files were copied. If one changes, runs are refused until you import again: {names}.")


def _read(file: Path, carrying: Carrying) -> Row:
    if names_code(file.name):
        raise ValueError("a configuration that is code is not run; save it as YAML or JSON")
    if not file.is_file():
        raise ValueError("there is no such file")
    for path, leaf in walk(documents := items_in(file)):
        if path[1:2] in (("prompts",), ("providers",), ("targets",)) and path[-1] == "$ref":
            name = text(leaf).partition("#")[0]
            if name and not name.startswith("http"):
                carrying.copied(name)
    match [without_refs(document, carrying.origin) for document in documents]:
        case [dict(written)] if not written.keys().isdisjoint(
            {"prompts", "providers", "targets", "defaultTest", "tests"}
        ):
            configuration = {key: value for key, value in written.items() if value not in (None, [], {})}
        case _:
            raise ValueError("it has no `prompts`, `providers` or `tests`; a plan can name a file of rows as it is")
    for key in ("env", *_OPTIONS):
        if not isinstance(configuration.get(key, {}), dict):
            raise ValueError(f"write `{key}` as keys and values")
    carrying.env = configuration.get("env", {})
    if carrying.env:
        carrying.note(
            f"Only providers get the values under `env`. If other code reads {', '.join(carrying.env)}, export it."
        )
    for key in configuration.keys() & _NO_COUNTERPART.keys():
        carrying.leave_out(f"`{key}`", _NO_COUNTERPART[key])
    _note_unused(configuration.keys() - {*_READ, *_OPTIONS, *_NO_COUNTERPART, "$schema"}, carrying)
    return configuration


def _sorted(configuration: Row, options: Row, carrying: Carrying) -> Sorter:
    only_attacks = "redteam" in configuration and configuration.keys().isdisjoint({"tests", "scenarios"})
    tests = [] if only_attacks else list(tests_of(configuration, carrying.origin))
    has_scripts = any(isinstance(test, Test) and _has_scripts(test) for test in tests)
    providers, wanted = [], options.get("filterProviders") and compiled(text(options["filterProviders"]))
    for provider in providers_of(configuration.get("providers") or configuration.get("targets"), carrying):
        if wanted and not any(map(wanted.search, (provider.id, provider.label))):
            carrying.note("Only the providers that `filterProviders` picks are in the plan.")
            continue
        with carrying.trying(provider.place):
            target_of(provider, {}, carrying, is_chat=False, has_scripts=has_scripts)
            providers.append(provider)
    if not providers and any(isinstance(test, Test) and test.output is None for test in tests):
        carrying.note("No provider was carried over, so the plan tests the OpenAI model that MODEL names.")
        providers = [Provider("openai:${MODEL}", "MODEL")]
    sorter = Sorter(carrying, providers, prompts_of(configuration.get("prompts"), carrying), has_scripts)
    for count, test in enumerate(tests, 1):
        with carrying.trying(place := f"test {count}"):
            if isinstance(test, ValueError):
                raise test
            if options.get("grader"):
                test.options.setdefault("provider", options["grader"])
            sorter.add(test, place)
    return sorter


def _has_scripts(test: Test) -> bool:
    return any(
        path[-1].endswith(("transform", "Transform", "postprocess")) or text(leaf).endswith(("javascript", "python"))
        for path, leaf in walk([test.assertions, test.options])
    )


def _limits(options: Row, carrying: Carrying) -> Row:
    """What the options of a whole run say of each target."""
    limits = paced(options.get("delay")) | timed(options.get("timeoutMs"))
    if options.get("maxConcurrency"):
        limits["concurrency"] = int(number(options["maxConcurrency"]))
    others = options.keys() - {"delay", "maxConcurrency", "timeoutMs", "repeat", "grader", "filterProviders"}
    for key in sorted(changing := {key for key in others if key.startswith(_CHANGING_THE_TESTS)}):
        carrying.leave_out(f"`{key}`", "this option is not applied to the tests")
    _note_unused(others - changing, carrying)
    return limits


def _note_unused(keys: set[str], carrying: Carrying) -> None:
    if keys:
        carrying.note(f"The plan has no `{'`, `'.join(sorted(keys))}`, which no verdict depends on.")


def _files(plans: dict[str, tuple[Row, list[Row]]], left_out: list[LeftOut], carrying: Carrying) -> dict[str, str]:
    """The text of each file. A plan starts with what it lacks, for whoever reads it after the import."""
    lines = ["Not carried over from promptfoo:", *(f"- {' '.join(str(item).split())}" for item in left_out)]
    heading = "".join(f"# {printable(line)}\n" for line in lines) * bool(left_out)
    files: dict[str, str] = {}
    for name, (plan, rows) in plans.items():
        files[name] = heading + to_yaml(plan)
        files[plan["dataset"]] = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
        if len(files[name].encode()) > LARGEST_PLAN:
            raise UsageError("the plan would be larger than 1 MiB; keep long prompts, and code, in files of their own")
    called: set[Any] = {text(leaf).partition(":")[0] for _, leaf in walk([plan for plan, _ in plans.values()])}
    return files | {name: source for source, name in carrying.scripts.items() if name in called}


def _write(folder: Path, files: dict[str, str], *, replace: bool, sources: list[Path]) -> None:
    read = {source.resolve() for source in sources}
    for path in (folder / name for name in files):
        if path.resolve() in read:
            raise UsageError(f"{path} is part of the configuration, and nothing was written; pick another --output")
        if path.exists() and not replace:
            raise UsageError(f"{path} is there already, and nothing was written; pick another --output, or --replace")
    for name, content in files.items():
        with replacing(folder / name) as draft:
            draft.write_text(content, encoding="utf-8")
