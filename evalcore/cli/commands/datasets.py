"""`dataset`."""

from pathlib import Path

from evalcore.cli.app import JsonFlag, app, new_group, print_json

group = new_group("Read, store, compare and generate datasets.")
app.add_typer(group, name="dataset")


@group.command()
def show(file: Path, as_json: JsonFlag = False) -> None:
    """Show a file's cases as evalcore reads them."""
    from evalcore.datasets.reading import read_cases
    from evalcore.schema.dataset import DatasetRef

    print_json([case.flat() for case in read_cases(DatasetRef(path=str(file)), Path.cwd())])
