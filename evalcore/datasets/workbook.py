"""Excel workbooks."""

import contextlib
import itertools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from evalcore.datasets.files import LARGEST_FILE, MIB, FileError, Rows, check_unpacked_size
from evalcore.datasets.number_formats import shown
from evalcore.datasets.tables import HEADER_WITHIN, Recognise, find_header, under_header
from evalcore.schema.base import suggest

_MOST_ROWS = 1_048_576
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path, sheet: str | None, recognise: Recognise) -> Rows:
    """The rows of one sheet, each cell as the sheet shows it."""
    try:
        check_unpacked_size(path, LARGEST_FILE)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
        with contextlib.closing(book):
            chosen = _choose(book.worksheets, sheet, recognise)
            yield from under_header(_rows(chosen, _merged_down(chosen)), recognise, whole_rows=False)
    except FileError:
        raise
    except Exception as error:  # the library has no error of its own for a damaged file
        mend = "save it from a spreadsheet as .xlsx, with no password"
        raise FileError(f"it cannot be read as an Excel workbook ({error}); {mend}") from None


def _choose(sheets: list[Any], name: str | None, recognise: Recognise) -> Any:
    by_name = {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if name is not None:
        if name.strip().casefold() not in by_name:
            raise FileError(f"it has no sheet `{name}`. {suggest(name, (sheet.title for sheet in sheets))}")
        return by_name[name.strip().casefold()]
    known_columns = {}
    for sheet in sheets:
        start = [cells for _, cells in itertools.islice(_rows(sheet, {}, strict=False), HEADER_WITHIN)]
        if sheet.sheet_state == "visible" and (index := find_header(start, recognise)) is not None:
            known_columns[sheet] = recognise(start[index])
    candidates = [sheet for sheet, known in known_columns.items() if known] or list(known_columns) or sheets[:1]
    if len(candidates) > 1:
        titles = ", ".join(f"`{sheet.title}`" for sheet in candidates)
        raise FileError(f"several sheets may hold the tests: {titles}. Choose one with dataset.sheet, or --sheet")
    return candidates[0]


def _merged_down(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each merged cell. It also refuses a formula that has no value."""
    # Streaming, the library tells of neither, and both would be read as empty cells.
    merged: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as xml:
        text = b""
        while chunk := xml.read(4 * MIB):
            text = text[-10_000:] + chunk
            if b"</f>" in text and (formula := _UNCALCULATED.search(text)):
                mend = "open the file in a spreadsheet and save it"
                raise FileError(f"the formula in cell {formula[1].decode()} was never calculated; {mend}")
            for area in _MERGED.findall(text):
                column, top, _, bottom = (int(edge or 0) for edge in range_boundaries(area.decode()))
                merged.setdefault(top, []).append((column - 1, bottom))
    return merged


def _rows(
    sheet: Any, merged: dict[int, list[tuple[int, int]]], *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state too few rows
    carried: dict[int, tuple[str, int]] = {}
    for line, row in enumerate(itertools.islice(sheet.iter_rows(), _MOST_ROWS), 1):
        cells = [_text(cell, line, strict) for cell in row]
        carried = {column: held for column, held in carried.items() if held[1] >= line}
        for column, (text, _) in carried.items() if any(cells) else ():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        carried |= {column: (cells[column], bottom) for column, bottom in merged.get(line, ()) if column < len(cells)}
        yield line, cells


def _text(cell: Any, line: int, strict: bool) -> str:
    value = cell.value
    if strict and cell.data_type == "e":
        raise FileError(f"cell {cell.coordinate} holds the error {value}; mend its formula, or type its value", line)
    if isinstance(value, str):
        return unescape(value) if "_x00" in value else value
    return "" if value is None else shown(value, cell.number_format)
