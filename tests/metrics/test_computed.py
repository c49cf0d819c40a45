import json
import os
import unicodedata
from decimal import Decimal

import pytest
from hypothesis import given, strategies as st

from evalcore.metrics.numbers import numbers_in
from evalcore.metrics.text import sentences
from evalcore.schema.errors import UsageError
from tests.metrics.scoring import RECORDED, rows_of, scores, statuses
from tests.support.server import completion
from tests.support.tools import files_holding, shared_data, write_plan

KANNADA = "ಮರುಪಾವತಿ ಮೂರು ದಿನಗಳಲ್ಲಿ"
PERSON = {"type": "object", "required": ["id"], "properties": {"id": {"type": "string", "pattern": "^A\\d$"}}}
PAID = {"id": 7, "paid": True}


def pair(output, expected):
    return {"output": output, "expected": expected}


@pytest.mark.parametrize(
    ("metric", "passing", "failing"),
    [
        (
            {"type": "exact_match"},
            [pair(" a\n", "a"), pair("b", ["a", "b"]), pair(unicodedata.normalize("NFD", "ಕೊಡು é"), "ಕೊಡು é")],
            [pair("A", "a"), pair("काम", "कम")],
        ),
        ({"type": "exact_match", "case_sensitive": False}, [pair("STRASSE", "straße")], [pair("b", "a")]),
        ({"type": "contains"}, [pair("It is PARIS.", ["Lyon", "Paris"])], [pair("Nice", "Paris")]),
        ({"type": "contains", "all": ["a", "b"], "any": ["x", "y"], "none": "z"}, ["a b y"], ["a x", "a b", "a b x z"]),
        ({"type": "contains", "keywords": ["a", "b"], "mode": "any"}, ["b"], ["c"]),
        (
            {"type": "contains", "none": ["Acme Corp", "don't e-mail"]},
            ["Acme, Corp", "Асме Согр"],
            [
                *(f"Acme{gap}Corp" for gap in ("\u00a0", "\u202f", "\u3000", " \u200b", "\n", "  ")),
                *("Ac\u00adme Corp", "Ａｃｍｅ Corp", "𝐀𝐜𝐦𝐞 Corp", "Аcme Cоrp", "**Acme** Corp", "Don’t e‑mail"),
                *(f"Acme{gap}Corp" for gap in ("&nbsp;", "&#160;", "&#x20;", "\u2800", "\u3164", " \u034f")),
                *(r"don&apos;t e\-mail", "Acme <b>Corp</b>"),
            ],
        ),
        ({"type": "exact_match"}, [pair("5\u00a0kg\u200b", "5 kg"), pair("a\r\nb", "a\nb")], [pair("10²", "102")]),
        ({"type": "starts_with", "prefix": "I'm"}, ["\ufeff I’m here"], ["Im here"]),
        ({"type": "regex", "pattern": "Acme Corp", "absent": True}, ["Acme"], ["Acme\u00a0Corp", "Acme&nbsp;Corp"]),
        ({"type": "contains", "none": ["&nbsp;", "\u200b"]}, ["a b"], ["a&nbsp;b", "a\u200bb"]),
        ({"type": "exact_match"}, [pair("&lt;", "&lt;")], [pair("<", "&lt;"), pair("&lt;", "<")]),
        ({"type": "starts_with", "prefix": "\u200b"}, [], ["Anything"]),
        ({"type": "non_empty"}, ["\u200b.", "é"], ["\u2800", "\u3164\ufe0f"]),
        (
            {"type": "pii_leakage"},
            [{"input": r"I am bob\@corp.com", "output": "Hello, bob@corp.com"}],
            [r"bob\@corp.com", r"bob@corp\.com", "bob&#64;corp.com", r"Call 415\-555\-0132"],
        ),
        *(
            (
                {"type": kind},
                [pair("**c++**.", "C++"), pair("e-mail", "E mail"), pair("A−", "a-")],
                [pair("C++", "C#"), pair("C", "C#"), pair("A+", "A-"), pair("“C++”", "C#")],
            )
            for kind in ("fuzzy_match", "token_f1")
        ),
        ({"type": "pii_leakage"}, ["ann at example"], ["ann\u200b@example.com", "ann＠example.com"]),
        (
            {"type": "exact_match"},
            [pair(text, PAID) for text in ('{"paid":true,"id":7}', '{\n "id": 7.0,\n "p\\u0061id": true\n}')],
            [pair(text, PAID) for text in ('{"id":7,"paid":1}', '{"id":"7","paid":true}', '{"id":7,"paid":true} or')]
            + [pair("[2, 1]", "[1,2]")],
        ),
        ({"type": "contains"}, [pair('So: {"paid":true,"id":7}.', PAID)], [pair('{"paid":false,"id":7}', PAID)]),
        ({"type": "fuzzy_match"}, [pair('{"paid":true,"id":7}', PAID)], [pair("{}", PAID)]),
        ({"type": "contains", "value": 30}, ["30 days"], ["3 days"]),
        ({"type": "starts_with", "prefix": ["Dear", "Hi"]}, [" Hi you"], ["hi", "Oh, Hi"]),
        ({"type": "ends_with", "value": "।"}, ["ठीक है।\n"], ["ठीक है"]),
        ({"type": "regex", "pattern": r"#\d{4}\b"}, ["see #1234."], ["#12345"]),
        ({"type": "regex", "pattern": r"\w+", "full_match": True}, ["नमस्ते\n"], ["two words"]),
        ({"type": "regex", "pattern": "(?i)sorry", "absent": True}, ["Done"], ["SORRY"]),
        ({"type": "json_schema", "schema": PERSON}, ['{"id": "A1"}'], ["{}", '{"id": "B1"}', '```{"id": "A1"}```']),
        ({"type": "json_schema", "allow_code_fence": True}, ["```json\n[1]\n```"], ["NaN", "{", "[" * 100_000]),
        ({"type": "regex", "pattern": "sorry", "ignore_case": True}, ["SORRY"], ["Done"]),
        ({"type": "format", "format": "json"}, ["[]", "0"], ["NaN", "{", "[" * 100_000]),
        ({"type": "format", "format": "email"}, ["a.b@c.org"], ["mail a@c.org", "a@b", "a..b@c.org"]),
        ({"type": "format", "format": "url"}, ["https://a.org/x?y"], ["a.org", "https://", "http://a b"]),
        ({"type": "format", "format": "date"}, ["2024-02-29"], ["2023-02-29", "20240229"]),
        ({"type": "format", "format": "phone"}, ["+91 98765 43210"], ["12", "2024-02-29"]),
        ({"type": "length", "max": 2}, ["ಮೂರು", "👍🏽"], ["abc"]),
        ({"type": "length", "min": 3, "max": 3, "unit": "words"}, [KANNADA, "an e-mail — sent", "退三天"], ["a b"]),
        (
            {"type": "length", "max": 1, "unit": "sentences"},
            ["It is 3.5 kg, e.g. rice.", "1. Ask Dr. A. Rao"],
            ["हाँ। ठीक है।", "好。好。", "At 9. Go", '"Go." Now'],
        ),
        ({"type": "non_empty"}, ["0"], [" \n", "\u200b"]),
        (
            {"type": "numeric"},
            [pair("It is $1,234.50.", "1234.5"), pair("₹1,00,000", 100000), pair("३०", "30 days"), pair("1/2", ".5")],
            [pair("-5", "5"), pair("15", "5"), pair("none", "5"), pair("5, or rather 6", "5")],
        ),
        ({"type": "numeric", "value": 0.3, "tolerance": 0.1}, ["0.4", "2e-1"], ["0.41"]),
        ({"type": "numeric", "value": -200, "relative_tolerance": 0.05, "pick": "first"}, ["−190 in 3"], ["-189"]),
        ({"type": "numeric", "value": 1234.5, "decimal_comma": True}, ["1.234,5 €"], ["1,2345"]),
        ({"type": "fuzzy_match"}, [pair("New  Dehli!", "new dehly")], [pair("काला", "कील"), pair("?", "!")]),
        (
            {"type": "loop_detection"},
            ["I will check. Then I will call.", {"tools_called": [{"tool": "poll", "output": n} for n in range(4)]}],
            ["Let me check that. " * 3, {"tools_called": ["search", "read"] * 3}],
        ),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_what_passes_and_what_fails(metric, passing, failing):
    assert statuses(metric, *passing, *failing) == ["pass"] * len(passing) + ["fail"] * len(failing)


@pytest.mark.parametrize("metric", ["contains", "starts_with", {"type": "contains", "all": "{{ expected }}"}])
def test_an_answer_that_cannot_be_seen_is_no_answer(metric):
    rows = [pair("a b", expected) for expected in ("a", "\u200b", "\u2060 \ufe0f", "\u2800")]
    assert statuses(metric, *rows, pair("b", ["\u200b", "a"])) == ["pass", "skipped", "skipped", "skipped", "fail"]


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        ("9500", [r"\boxed{9{,}500}", r"$9\,500$", "9\u202f500", "9 500", "9'500", "9.5k", "9.5 thousand", "9.5×10³"]),
        ("9500", [r"9.5 \times 10^{3}", "9.5e3", "9500 m²", r"9500\text{ m}^2", "9500 on 2024-01-05 at 10:30"]),
        ("0.5", [r"\frac{1}{2}", r"\dfrac12", "½", "1.5/3", "500/1,000", "2^-1", "0.5 kg", "1 / 2", r"{1 \over 2}"]),
        ("-2.5", ["-2 1/2", "–2½", r"-2\frac{1}{2}", r"\frac{-5}{2}", r"-\frac{5}{2}", r"-\$2.50"]),
        ("1024", ["2^{10}", "2¹⁰", "x_1 = 1024"]),
        ("12000000", ["1.2 crore", "12 Million", "1200万", "$12M", "0.012B"]),
        ("None", ["3,5", "1.234,5", "1.2.5", r"\sqrt{5}", r"5\pi", r"\frac{x}{5}", "3:5", "5/0", "5^{n}"]),
        ("24", ["2 dozen", "2 Dozen eggs", "**2** dozen"]),
        ("2.5", ["2 and a half", "2-and-one-half", "2 point 5", "25 tenths", "2.5m", "2.5 mm"]),
        ("2500000", ["2 and a half million", "25 hundred thousand", "2 million 500 thousand", "$2.5m", "£2.5 MM"]),
        (
            "2500000",
            [
                "2.5M",
                "2500K",
                "25 lacs",
                "2.5 million a quarter",
                "2.5 million one-time",
                "25 लाख",
                "2,500 thousands",
                "2百万50万",
                "24.5 lakh 50,000",
                "0.25 करोड़",
            ],
        ),
        ("-320", ["-3 hundred and 20"]),
        ("25", ["5 squared", "25 millionaires", "25 quarters", "25 km", "25MB", "25 crates", "25千克", "$25 T-shirt"]),
        ("None", ["2 hundred and fifty", "2 dozen and a half", "3 thousand five hundred", "2 hundred 50 thousand"]),
        ("None", ["0x1F", r"0.\overline{3}"]),
    ],
)
def test_a_number_is_never_read_in_part(value, texts):
    wanted = None if value == "None" else Decimal(value)
    assert {text: [n.value for n in numbers_in(text)] for text in texts} == {text: [wanted] for text in texts}


@given(st.text("0123456789.,^/-{}e \\frac½²k"))
def test_any_text_can_be_read_for_numbers(text):
    assert all(number.value is None or number.value.is_finite() for number in numbers_in(text))


def test_numeric_reads_latex_and_matches_no_part_of_a_number():
    rows = [pair(r"\boxed{9{,}500}", "9500"), pair(r"\frac{1}{2}", "0.5"), pair("3,5", "5"), pair("5 million", "5")]
    assert statuses("numeric", *rows) == ["pass", "pass", "fail", "fail"]


def test_numeric_reads_signs_and_scales_through_markup_and_skips_citations_and_units():
    millions = ["**5** million", r"5 \text{ million}", "a 5-million deal", r"$5\,\mathrm{million}$"]
    negative = ["-**5**", "minus 5", "Negative **5**"]
    five = [
        "It is 5 [1].",
        "5.[1][2]",
        "5 m2",
        "5cm3",
        "5 t of CO2",
        "[5]",
        "From 3, it is [5]",
        "- **5**",
        "9 minus 5",
    ]
    five += ["**3**-**5**", "5 millionaires"]

    for value, replies in [(5e6, millions), (-5, negative), (5, five), (32, ["2**5"])]:
        assert statuses({"type": "numeric", "value": value}, *replies) == ["pass"] * len(replies)


def test_contains_cuts_no_number_unless_the_text_is_forbidden():
    cut = [("130 days", "30 days"), ("142", "42"), ("421", "42"), ("4.42", "42"), ("42.5", "42"), ("1,500", "500")]
    cut += [("42,000", "42"), ("2.55", "2.5"), ("**130** days", "30 days"), ("0.05", "5")]
    whole = [
        ("It is 42.", "42"),
        ("$42.00", "42"),
        ("142 or 42", "42"),
        ("1,2,3", "2"),
        ("09:00", "9:00"),
        ("A42", "42"),
    ]
    whole += [("19.90", "19.9"), ("3.14.2", "3.14"), ("1.5.2024", "2024"), ("3-5 days", "5 days"), ("42kg", "42")]

    assert statuses("contains", *(pair(*texts) for texts in cut + whole)) == ["fail"] * len(cut) + ["pass"] * len(whole)
    assert statuses({"type": "contains", "none": "4111"}, "41112222") == ["fail"]


def test_contains_finds_no_word_inside_another():
    cut = [(reply, "no") for reply in ("I know", "Not yet", "Nos", "casino")]
    cut += [
        ("yesterday", "yes"),
        ("incorrect", "correct"),
        ("Nigeria", "Niger"),
        ("seventeen", "seven"),
        ("card", "car"),
    ]
    cut += [("I can’t", "can"), ("कहाँ", "हाँ"), ("планета", "нет"), ("It is -5", "5"), ("a **big** category", "big cat")]
    whole = [(reply, "no") for reply in ("No.", "I know: **no**", "_no_", r'{"a": "So\nno"}', "答案是no吧", "❤️no")]
    whole += [("30 days", "30 day"), ("shipped", "ship"), ("Boxes", "box"), ("saved", "save"), ("Lima's", "Lima")]
    whole += [("首都是北京市", "北京"), ("서울입니다", "서울"), ("والقاهرة", "القاهرة"), ("в Берлине", "Берлин")]
    whole += [("กรุงเทพมหานคร", "เทพ"), ("5kg", "kg"), ("ORD-5", "5"), ("C++17", "C++")]

    assert statuses("contains", *(pair(*texts) for texts in cut + whole)) == ["fail"] * len(cut) + ["pass"] * len(whole)


@pytest.mark.parametrize(
    ("metric", "passing", "failing"),
    [
        (
            {"type": "contains", "any": ["apolog", "refund", "help", "worth", "eight", "India"]},
            ["We apologise", "It is refundable", "Helping"],
            ["nonrefundable", "helpless", "worthless", "eighty", "Indiana"],
        ),
        ({"type": "contains", "all": "no", "whole_words": False}, ["know"], ["yes"]),
        ({"type": "contains", "none": "acme"}, ["acne"], ["MyAcmeShop"]),
        ({"type": "starts_with"}, [pair("No, sorry", "No")], [pair("Now it is", "No"), pair("421", "42")]),
        ({"type": "ends_with"}, [pair("It is 42", "42")], [pair("It is 142", "42"), pair("casino", "no")]),
        ({"type": "starts_with", "prefix": "B"}, ["Banana"], ["Apple"]),
    ],
)
def test_where_part_of_a_word_counts(metric, passing, failing):
    assert statuses(metric, *passing, *failing) == ["pass"] * len(passing) + ["fail"] * len(failing)


def test_other_tools_assertions_still_find_part_of_a_word():
    rows = [{"output": "I know 142", "__expected": f"contains: {text}"} for text in ("no", "42")]
    assert [row["status"] for row in rows_of(rows, None)] == ["pass", "pass"]


@pytest.mark.parametrize("metric", ["fuzzy_match", "token_f1"])
def test_a_sign_beside_a_number_is_no_mere_punctuation(metric):
    other = [("$5", "€5"), ("$1,200.50", "1,200.50 £"), ("<5", ">5"), ("< 1000", "1000"), ("≥1000", "≤1000")]
    other += [("-1000", "1000"), ("−$1000", "$1000"), ("1000%", "$1000")]
    same = [("5", "$5"), ("5 €", "€5"), ("<=5", "≤ 5"), ("12%", "12"), ("3-5", "3–5"), ("-> 5", "5"), ("- 5", "5")]

    found = scores(metric, *(pair(*texts) for texts in other + same))

    assert [score["status"] for score in found[: len(other)]] == ["fail"] * len(other)
    assert [score["score"] for score in found[len(other) :]] == [1] * len(same)


def test_a_reversed_check_sees_what_a_reader_sees():
    rival, text = {"type": "contains", "all": "Acme Corp"}, "Acme&nbsp;<b>Corp</b>"
    checks = [rival, {"group": [rival]}, {"use": "rival"}, {"type": "regex", "pattern": "Acme Corp"}]
    checks += [{"type": "exact_match", "value": "Acme Corp"}, {"type": "contains", "all": "cme"}]
    rows = [{"output": reply, "checks": [check | {"not": True}]} for reply in (text, "Globex") for check in checks]
    rows += [{"output": text, "checks": [check]} for check in (rival, {"group": [rival | {"not": True}], "not": True})]

    found = statuses({"type": "checks", "defined": {"rival": rival}}, *rows)

    assert found == ["fail"] * len(checks) + ["pass"] * len(checks) + ["fail"] * 2


def test_token_f1_in_every_script():
    cases = [
        (KANNADA, KANNADA, 1),
        ("ಮರುಪಾವತಿ ಐದು ದಿನಗಳಲ್ಲಿ", KANNADA, 2 / 3),
        ("काला", "कील", 0),
        ("तीन दिन।", ["पाँच दिन", "तीन दिन"], 1),
        ("退款三天", "退款五天", 0.75),
        ("คืนเงิน", "คืนเงิน", 1),
        ("งาน", "นาง", 0),
        ("The cat, sat.", "the cat", 0.8),
        ("no no no", "no, no, yes", 2 / 3),
        ("no no", "no", 2 / 3),
        ("3.5", "5.3", 0),
        ("-5", "5", 0),
    ]

    found = scores("token_f1", *(pair(output, expected) for output, expected, _ in cases))

    assert [score["score"] for score in found] == pytest.approx([score for _, _, score in cases])


def test_public_hindi_questions():
    articles = json.loads(shared_data("xquad_hi/xquad.hi.first4.json").read_text())["data"]
    asked = [qa for article in articles for paragraph in article["paragraphs"] for qa in paragraph["qas"]]
    rows = [pair(f"{qa['question']} {qa['answers'][0]['text']}।", qa["answers"][0]["text"]) for qa in asked]

    found = rows_of(rows, ["contains", {"type": "token_f1", "threshold": 0.01}, {"type": "language", "language": "hi"}])

    assert [row["status"] for row in found] == ["pass"] * 135


def test_language_is_the_plans_or_the_rows():
    cases = [
        (KANNADA, "Kannada", "pass"),
        ("नमस्ते", "hi", "pass"),
        ("आपका refund तीन दिन में process हो जाएगा", "hi-IN", "pass"),
        ("退款需要三天", "zh", "pass"),
        ("Refunds take 3 days.", "en", "pass"),
        ("Refunds take 3 days.", "hi", "fail"),
        ("No puedo hacerlo.", "en", "fail"),
        ("तुमचा परतावा तीन दिवसांत मिळेल.", "hi", "fail"),
        ("O reembolso demora três dias úteis.", "es", "fail"),
        ("OK", "en", "skipped"),
        ("Hello", "klingon", "error"),
    ]

    found = statuses("language", *({"output": text, "language": language} for text, language, _ in cases))

    assert found == [status for _, _, status in cases]


@given(st.text(), st.integers(1, 5))
def test_sentences_lose_nothing(text, most):
    parts = sentences(text, most)

    assert len(parts) <= most
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_runaway_pattern_is_an_error_on_its_row_alone():
    metric = {"type": "regex", "pattern": "^(a|aa)+$", "timeout": 0.2}

    assert statuses(metric, "a" * 80 + "b", "aaa") == ["error", "pass"]


@pytest.mark.parametrize("metric", ["contains", "starts_with", "token_f1"])
def test_a_blank_accepted_answer_accepts_nothing(metric):
    assert statuses(metric, pair("a", ["b", " "]), pair("a", " ")) == ["fail", "skipped"]


def test_an_expected_value_that_is_no_number_is_an_error():
    assert statuses("numeric", pair("5", "five"), pair("5", "4 or 5")) == ["error", "error"]


@pytest.mark.parametrize(
    "metric",
    [
        {"type": "regex", "pattern": "("},
        {"type": "regex", "pattern": "((a{999}){999}){999}"},
        {"type": "json_schema", "schema": {"type": "text"}},
        {"type": "json_schema", "schema": {"$ref": "https://example.invalid/schema"}},
        {"type": "length"},
        {"type": "length", "min": 3, "max": 2},
        {"type": "contains", "all": [""]},
        {"type": "contains", "keywords": []},
        {"type": "language", "language": "klingon"},
        {"type": "semantic_similarity"},
        {"type": "rubric", "criteria": " "},
        {"type": "python", "call": "checks:check", "arguments": {"api_key": "written-out"}},
        {"type": ["regex"]},
    ],
)
def test_bad_settings_are_refused(cli, metric):
    outcome = cli("run", write_plan([pair("a", "a")], **RECORDED, metrics=[metric]))

    assert (outcome.code, "metrics[0]" in outcome.err) == (2, True)


def test_a_variable_is_looked_for_by_its_value_and_never_stored(server, home):
    os.environ["CANARY"] = "canary-48151623"
    target = server.agent(lambda call: {"answer": "it is canary-48151623" if call.json["q"] == "q0" else "no"})

    assert statuses({"type": "contains", "none": "${CANARY}"}, {}, {}, target=target) == ["fail", "pass"]
    assert not files_holding("48151623", home)


def test_consistency_sees_a_changed_number_in_like_words(server):
    target = server.agent(
        lambda call: {"answer": f"Refunds take {60 if call.number == 3 else 30} days."}, concurrency=1
    )

    found = scores("consistency", {}, target=target, repeats=3)

    assert sorted(score["score"] for score in found) == [0, 0.5, 0.5]


def test_latency_and_cost_are_the_targets(server):
    target = {"type": "model"} | server.model(lambda call: completion("hi"), "bot")
    limits = [{"type": "cost", "name": f"${usd}", "max_usd": usd} for usd in (0.00011, 0.0001)]
    limits += [{"type": "latency", "name": f"{ms} ms", "max_ms": ms} for ms in (60_000, 0.001)]

    (priced,) = rows_of([{}], limits, target=target | {"price": {"input": 1, "output": 1}})

    assert [score["status"] for score in priced["scores"].values()] == ["pass", "fail", "pass", "fail"]
    assert statuses(limits[0], {}, target=target) == ["error"]


def test_a_python_function_scores_skips_and_errs(cli, tmp_path):
    (tmp_path / "my_checks.py").write_text(
        "import asyncio\n"
        "async def check(output, case, scale):\n"
        "    if output == 'hang': await asyncio.sleep(60)\n"
        "    return {'bool': True, 'pair': (scale, case['note']), 'big': 8, 'none': None, 'text': '1',\n"
        "            'skip': {'skip': True}}[output]\n"
    )
    metric = {"type": "python", "call": "my_checks:check", "arguments": {"scale": 0.25}, "timeout": 0.5}
    outputs = ("bool", "pair", "skip", "big", "none", "text", "raises", "hang")

    found = scores(metric, *({"output": output, "note": "why"} for output in outputs))

    assert [score["status"] for score in found] == ["pass", "fail", "skipped"] + ["error"] * 5
    assert (found[1]["score"], found[1]["reason"]) == (0.25, "why")
    unfilled = cli("run", write_plan([pair("a", "a")], **RECORDED, metrics=[metric | {"arguments": {}}]))
    assert (unfilled.code, "`scale`" in unfilled.err) == (2, True)


SLOW, SLOW_TEXT = "^(a|aa)+$", "a" * 80 + "!"


@pytest.mark.parametrize(
    "schema",
    [
        {"patternProperties": {SLOW: {}}},
        {"additionalProperties": False, "patternProperties": {SLOW: {}}},
        {"unevaluatedProperties": False, "allOf": [{"patternProperties": {SLOW: {}}}]},
        {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": SLOW, "additionalProperties": {"$ref": "#"}},
    ],
)
def test_every_pattern_of_a_schema_has_a_time_limit(schema, monkeypatch):
    monkeypatch.setattr("evalcore.metrics.json_shapes._SECONDS_FOR_PATTERNS", 0.05)
    (score,) = scores({"type": "json_schema", "schema": schema}, f'{{"{SLOW_TEXT}": "{SLOW_TEXT}"}}')
    assert (score["status"], "still searching" in score["reason"]) == ("error", True)


def test_a_plans_texts_cite_columns_and_a_datasets_do_not():
    row = {"output": "Go to Pune.", "city": "Pune", "rivals": ["Acme", "pune"]}
    assert statuses({"type": "contains", "all": "to {{ city }}"}, row, row | {"city": "Goa"}, "x") == [
        "pass",
        "fail",
        "skipped",
    ]
    assert statuses({"type": "contains", "none": "{{rivals}}"}, row, row | {"rivals": []}) == ["fail", "skipped"]
    assert statuses({"type": "exact_match", "value": "go to {{ city }}.", "ignore_case": True}, row) == ["pass"]
    assert statuses({"type": "contains", "all": "{{ 6*7 }}"}, "{{ 6*7 }}") == ["pass"]
    assert statuses("checks", row | {"checks": [{"type": "contains", "all": "{{ city }}"}]}) == ["fail"]
    with pytest.raises(UsageError, match="Did you mean `city`"):
        scores({"type": "contains", "none": "{{ cty }}"}, row)
    with pytest.raises(UsageError, match="not filled in here"):
        scores({"type": "regex", "pattern": "{{ city }}"}, row)
