"""Words and numbers are found whole in every script."""

from decimal import Decimal

import pytest

from evalcore.metrics.numbers import numbers_in
from tests.metrics.scoring import rows_of, scores, statuses


def passing(metric, pairs):
    found = statuses(metric, *({"expected": wanted, "output": reply} for wanted, reply in pairs))
    return [pair for pair, status in zip(pairs, found, strict=True) if status == "pass"]


def test_a_number_is_not_found_in_a_group_of_a_larger_one():
    ends = [("30", "$1,030"), ("50 points", "2,050 points"), ("0", "1,000"), ("12", "1,00,012"), ("30", "1 030")]
    ends += [("500", "1'500"), ("5", "It is .05"), ("३०", "१३०"), ("30", "१३०"), ("٥٠٠", "٩٬٥٠٠"), ("3", "是-3")]
    ends += [("一月", "十一月"), ("1000", "21,000")]
    starts = [("30", "30 000"), ("٩", "٩٫٥"), ("三十", "三十五"), ("1000", "1,000,000")]

    assert passing("contains", ends + starts) == passing("ends_with", ends) == passing("starts_with", starts) == []


def test_a_short_word_is_not_found_in_an_unrelated_one():
    starts = [("예", "예약이 없습니다"), ("네", "네덜란드"), ("인도", "인도네시아"), ("لا", "لاحقا"), ("राम", "रामायण")]
    starts += [("दो", "दोपहर में तीन"), ("दस", "दस्तावेज़"), ("कम", "कमी"), ("Jon", "Jones"), ("fee", "feed")]
    inside = [("لا", "السلام عليكم، نعم"), ("نعم", "أنعم"), ("כן", "לכן"), ("Tim", "three times"), ("rat", "rated")]
    inside += [("Tim", "timing"), ("not", "notes"), ("plan", "planed")]

    assert passing("contains", starts + inside) == passing("starts_with", starts) == []


def test_endings_prefixes_and_other_spellings_of_a_number_are_found():
    pairs = [("예", "예, 맞습니다"), ("30일", "30일이 걸립니다"), ("서울", "서울은"), ("환불", "환불됩니다")]
    pairs += [("दिन", "30 दिनों में"), ("दो", "दो।"), ("சென்னை", "சென்னையில்"), ("لا", "ولا"), ("نعم", "نعمْ")]
    pairs += [("ירושלים", "בירושלים"), ("مصر", "بمصر"), ("agree", "agreed"), ("open", "opened"), ("fix", "fixed")]
    pairs += [("30", "३० दिन"), ("३०", "30"), ("1000", "1,000"), ("$1,000", "$1000"), ("30天", "需要 30 天")]
    pairs += [("İstanbul", "istanbul"), ("istanbul", "İSTANBUL"), ("9:00", "May 5 09:00"), ("500", "In 2024 500 came")]

    assert passing("contains", pairs) == pairs
    assert statuses({"type": "contains", "none": "1000"}, "1,000", "१०००", "1,001") == ["fail", "fail", "pass"]


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        ("50000", ["5만 원", "5万", "5萬", "50 ألف", "50 тысяч", "50 mil", "50 ಸಾವಿರ", "5 หมื่น", "50 nghìn"]),
        ("300000000", ["3억", "3億円", "30 ಕೋಟಿ", "300 Млн", "300 مليون", "300 millón"]),
        ("35000", ["3만5천", "3만 5천 원", "3万5千", "35천"]),
        ("500000", ["5 ಲಕ್ಷ", "5 லட்சம்", "৫ লাখ", "**5** लाख"]),
        ("9500", ["٩٬٥٠٠", "٩،٥٠٠", "9500千米", "9500조각", "9500 milímetros"]),
        ("9500", ["9 тысяч 500", "9 آلاف و500", "9 हज़ार 500", "9 ਹਜ਼ਾਰ 500"]),
        ("9.5", ["٩٫٥"]),
        ("-3", ["负3", "答案是负3", "答案是-3", "零下3度", "マイナス3", "Минус 3", "माइनस 3", "영하 3도"]),
        (None, ["3万五千", "5兆", "3十", "2천5백만"]),
    ],
)
def test_numeric_reads_other_languages_whole(value, texts):
    read = {text: [number.value for number in numbers_in(text)] for text in texts}
    assert read == {text: [value and Decimal(value)] for text in texts}


def test_a_minus_between_two_numbers_makes_neither_negative():
    assert [number.value for number in numbers_in("5 минус 3, 2负1, 3天-5天")] == [5, 3, 2, 1, 3, 5]


def test_the_reasons_say_why_a_check_and_its_reverse_both_fail():
    check = {"type": "contains", "any": ["30"]}
    rows = rows_of([{"output": reply, "checks": [check | {"not": True}]} for reply in ("130", "30")], None)

    assert scores(check, "130")[0]["reason"] == "lacks `30`, except inside a word or number"
    assert ["also counts inside" in row["scores"]["checks"]["reason"] for row in rows] == [True, False]
