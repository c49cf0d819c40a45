from datetime import datetime, time, timedelta
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


SHOWN = [
    (731, "00000", "00731"),
    ("00731", "General", "00731"),
    (42.0, "General", "42"),
    (0.1 + 0.2, "General", "0.3"),
    (9876543210123, "General", "9876543210123"),
    (0.155, "0.0%", "15.5%"),
    (2.675, "0.00", "2.68"),
    (1234.5, '"$"#,##0.00', "$1,234.50"),
    (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
    (-5, "0", "-5"),
    (99, "[$₹-4009] #,##0", "₹ 99"),
    (5551234567, "(000) 000-0000", "(555) 123-4567"),
    (12345.678, "0.00E+00", "1.23E+04"),
    (True, "General", "TRUE"),
    (datetime(2026, 3, 4), "dd/mm/yyyy", "04/03/2026"),
    (datetime(2026, 3, 4), "mm-dd-yy", "2026-03-04"),
    (datetime(2026, 3, 4, 15, 5), "d mmm yy h:mm AM/PM", "4 Mar 26 3:05 PM"),
    (time(9, 30), "hh:mm", "09:30"),
    (timedelta(hours=30, minutes=5), "[h]:mm:ss", "30:05:00"),
]


def test_values_are_read_as_shown(shown):
    book = workbook(tests=[["Title"], [], [None, "Question", "Expected"], *([None, "q", value] for value, *_ in SHOWN)])
    for row, (_, number_format, _) in enumerate(SHOWN, 4):
        book.active.cell(row, 3).number_format = number_format
    book.save("a.xlsx")
    assert [case["expected"] for case in shown("a.xlsx")] == [text for *_, text in SHOWN]


def test_a_sheet_is_chosen_or_found_but_never_guessed(shown, refused):
    workbook(Notes=[["Read me first"]], Tests=[["input"], ["a"]]).save("one.xlsx")
    workbook(English=[["input"], ["a"]], Hindi=[["input"], ["क"]]).save("two.xlsx")

    assert shown("one.xlsx")[0]["input"] == "a"
    assert "several sheets may hold the tests: `English`, `Hindi`" in refused("two.xlsx")
    assert shown("two.xlsx", None, "--sheet", "hindi")[0]["input"] == "क"
    assert "no sheet `Hindy`" in refused("two.xlsx", None, "--sheet", "Hindy")


def test_a_merged_cell_counts_for_each_of_its_rows(shown):
    book = workbook(tests=[["input", "criteria"], ["a", "polite"], ["b"], ["c"]])
    book.active.merge_cells("B2:B3")
    book.save("a.xlsx")
    assert [case.get("criteria") for case in shown("a.xlsx")] == ["polite", "polite", None]


def test_an_error_or_a_formula_with_no_value_is_not_read_as_an_answer(refused):
    workbook(tests=[["input", "expected"], ["a", "#N/A"]]).save("error.xlsx")
    workbook(tests=[["input", "expected"], ["a", "=1+1"]]).save("formula.xlsx")

    assert "cell B2 holds the error #N/A" in refused("error.xlsx")
    assert "cell B2 was never calculated" in refused("formula.xlsx")


def test_formatted_runs_and_escaped_characters_are_text(shown):
    runs = CellRichText("Is it ", TextBlock(InlineFont(b=True), "free"), "?")
    workbook(tests=[["input"], [runs], ["a_x000D_b"]]).save("a.xlsx")
    assert [case["input"] for case in shown("a.xlsx")] == ["Is it free?", "a\rb"]


def test_shared_strings_and_sparse_rows_are_read_as_excel_writes_them(shown):
    strings = "<si><t>input</t></si><si><t>expected</t></si><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>"
    rows = (
        '<row r="2"><c r="B2" t="s"><v>0</v></c><c r="D2" t="s"><v>1</v></c></row>'
        '<row r="9"><c r="B9" t="s"><v>2</v></c><c r="D9" t="str"><f>LOWER("A")</f><v>a</v></c></row>'
    )
    listed = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    workbook(tests=[]).save("blank.xlsx")
    with ZipFile("blank.xlsx") as blank, ZipFile("a.xlsx", "w") as made:
        parts = {name: blank.read(name).decode().replace("</Types>", listed) for name in blank.namelist()}
        parts["xl/strings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}">{strings}</sst>'
        parts["xl/worksheets/sheet1.xml"] = (
            f'<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>{rows}</sheetData></worksheet>'
        )
        for name, content in parts.items():
            made.writestr(name, content)
    assert [(case["input"], case["expected"]) for case in shown("a.xlsx")] == [("東京", "a")]
