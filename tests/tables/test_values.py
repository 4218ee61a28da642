"""Numbers, dates and codes, however they are spelled."""

import pytest


def column(*values, name="value", separator=";"):
    return f"key{separator}{name}\n" + "".join(f'k{row}{separator}"{value}"\n' for row, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "total"),
    [
        (["0.10", "0.20"], "0.30"),
        (["1,234.50", "2,000"], "3234.50"),
        (["1.234,50", "2.000"], "3234.50"),
        (["1\u202f234,5", "2 000"], "3234.5"),
        (["1'234.50", "12.-"], "1246.50"),
        (["12,34,567.00", "1"], "1234568.00"),
        (["$1,234.50", "($34.50)", "-$100", "$(100.00)"], "1000.00"),
        (["12,50 €", "2,50- €", "EUR 5"], "15.00"),
        (["−5", "7", "3-", "＋１２"], "11"),
        (["12.5%", "7.5 %"], "0.200"),
        (["1.5E+3", "2e-2"], "1500.02"),
        (["5 kg", "7.5kg"], "12.5"),
        (["9007199254740993", "2"], "9007199254740995"),
        (["12345678901234567890.12", "0.01"], "12345678901234567890.13"),
    ],
)
def test_sums_are_exact_in_any_spelling(ask, values, total):
    assert ask(column(*values), "SELECT sum(value) FROM t").row == [total]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-03-14", "2026/3/14", "14/03/2026", "3/14/2026", "14.03.2026", "14-03-26", "14 Mar 2026", "14-Mar-26"),
        *("March 14th, 2026", "Saturday, 14 March 2026", "14. März 2026", "14 de marzo de 2026", "2026年3月14日"),
        *("3/14/2026 1:30 PM", "2026-03-14T13:30:00Z", "2026-03-15T01:30:00+05:30", "20260314", "46095"),
    ],
)
def test_dates_are_read_in_any_spelling(ask, spelling):
    assert ask(column(spelling, spelling, name="date"), "SELECT DISTINCT date::DATE FROM t").row == ["2026-03-14"]


@pytest.mark.parametrize(
    "values",
    [["007", "120"], ["12345678901234567890123", "1"], ["+4915112345678", "5"], ["101", "102", "A17", "104", "105"]],
)
def test_codes_stay_as_they_are(ask, values):
    assert [row[0] for row in ask(column(*values), "SELECT value FROM t").rows] == values


@pytest.mark.parametrize(
    ("late", "expected"), [("007", "007"), ("0.12345", "0.12345"), ("1,5", "1.5"), ("(3)", "-3"), ("$4", "4")]
)
def test_a_value_far_down_counts_as_much_as_the_first(ask, late, expected):
    assert ask(column(*range(2000), late), "SELECT value FROM t WHERE key = 'k2000'").row == [expected]


def test_a_column_that_starts_empty_gets_its_type_from_later_rows(ask):
    assert ask(column(*[""] * 2000, "1,5", "2"), "SELECT sum(value) FROM t").row == ["3.5"]


def test_one_late_date_settles_the_order_of_all(ask):
    answer = ask(column(*["03/04/2026"] * 2000, "25/04/2026"), "SELECT min(value) FROM t")
    assert answer.row == ["2026-04-03"]


@pytest.mark.parametrize(
    ("values", "parameter", "if_true", "if_false"),
    [
        (["03/04/2026", "05/06/2026"], "day_first", "2026-04-03", "2026-03-04"),
        (["03/04/2026", "13/06/2026", "06/14/2026"], "day_first", "2026-04-03", "2026-03-04"),
        (["13/06/2026"] * 600 + ["03/04/2026", "06/14/2026"], "day_first", "2026-04-03", "2026-03-04"),
        (["1.234", "5.678"], "decimal_comma", "1234", "1.234"),
        (["1,234", "5,678"], "decimal_comma", "1.234", "1234"),
    ],
)
def test_an_ambiguous_column_is_refused_until_it_is_settled(ask, refusal, values, parameter, if_true, if_false):
    table, sql = column(*values), "SELECT min(value) FROM t"
    assert f"Pass {parameter}=true or false" in refusal(table, sql)
    assert parameter in refusal(table, "SELECT count(*) FROM t WHERE value IS NOT NULL")
    assert ask(table, "SELECT count(key) FROM t").row == [str(len(values))]
    assert ask(table, sql, **{parameter: True}).row == [if_true]
    assert ask(table, sql, **{parameter: False}).row == [if_false]


def test_what_another_column_settles_is_named(ask):
    answer = ask("ordered,due\n25/03/2026,03/04/2026\n26/03/2026,04/04/2026\n", "SELECT min(due) FROM t")
    assert answer.row == ["2026-04-03"]
    assert 'day first like column "ordered"' in answer.notes


def test_cells_that_do_not_fit_are_named_only_where_their_column_is_used(ask):
    table = column(1, 2, "n/a", 3, "about 4", 5)
    answer = ask(table, "SELECT sum(value), count(*) FROM t")
    assert answer.row == ["11", "6"]
    assert '2 cells with no number, taken as NULL: "n/a" in row 4, "about 4" in row 6' in answer.notes
    assert "n/a" not in ask(table, "SELECT count(key) FROM t").notes


@pytest.mark.parametrize(("values", "cause"), [(["$5", "€7"], "mixes $, €"), (["5%", "7"], "mixes % and plain")])
def test_amounts_in_different_units_are_not_added(refusal, values, cause):
    assert cause in refusal(column(*values), "SELECT sum(value) FROM t")


def test_one_word_for_no_value_does_not_make_a_column_text(ask):
    answer = ask(column("1.234,50", "free", "2,50", "free", "3"), "SELECT sum(value) FROM t")
    assert answer.row == ["1240.00"]
    assert '2 cells with no number, taken as NULL: "free"' in answer.notes


def test_spellings_that_split_a_group_are_named(ask):
    answer = ask(column("North", "NORTH", " North ", "South"), "SELECT value, count(*) FROM t GROUP BY 1 ORDER BY 1")
    assert answer.rows == [["NORTH", "1"], ["North", "2"], ["South", "1"]]
    assert '"NORTH" and "North"' in answer.notes


def test_times_and_durations_can_be_added_as_seconds(ask):
    assert ask(column("7:30", "25:15:00"), "SELECT sum(epoch(value)) / 3600 FROM t").row == ["32.75"]
