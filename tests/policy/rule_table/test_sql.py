import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import CLINIC_ROWS, abdomen, abdomen_menu, clinic

from workup import Cascade, InputError, Menu
from workup.cascade.base import fitted_policy
from workup.data.frames import as_table, carrying
from workup.data.reading import ColumnReading
from workup.data.values import split_joined
from workup.flowchart import search, targets
from workup.flowchart.distilling import distil
from workup.flowchart.table import rule_table
from workup.policy.rule_table.charting import chart_of
from workup.policy.rule_table.model import RuleModel
from workup.policy.rule_table.sql import rule_sql
from workup.policy.rule_table.steps import STEP_COLUMNS, RuleTable
from workup.tables.writing import write_csv

duckdb = pytest.importorskip("duckdb")
pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
QUICK = {"belief": "gaussian", "planner": "greedy", "random_state": 0}


def answers(sql, cases, types=None, table="cases"):
    """(action, tests, diagnosis) for each case, on which both databases must agree."""
    types = {n: "DOUBLE" if cases[n].dtype.kind == "f" else "TEXT" for n in cases} | (types or {})
    quoted = [f"""\"{name.replace('"', '""')}" {kind}""" for name, kind in types.items()]
    rows = cases.astype(object).where(cases.notna(), None).to_numpy().tolist()
    found = []
    for connect in (sqlite3.connect, duckdb.connect):
        with closing(connect(":memory:")) as database:
            database.execute(f"CREATE TABLE {table} ({', '.join(quoted)})")
            row = f"({', '.join('?' * len(types))})"
            database.execute(
                f"INSERT INTO {table} VALUES {', '.join([row] * len(rows))}",
                [cell for each in rows for cell in each],
            )
            found.append(database.execute(sql).fetchall())
        assert {len(row) for row in found[-1]} == {3 + len(types)}
    assert [row[:3] for row in found[0]] == [row[:3] for row in found[1]]
    return [row[:3] for row in found[0]]


def verdicts(chart, values):
    done, labels = chart.outcomes(values), chart.task.labels.plain
    return [
        ("refer", None, None) if referred else ("diagnose", None, str(labels[diagnosis]))
        for diagnosis, referred in zip(done.diagnosis, done.referred, strict=True)
    ]


def typed(rows, X, y, menu, **more):
    table = RuleTable.read(pd.DataFrame(rows, columns=STEP_COLUMNS).assign(**more))
    rule, cases = RuleModel.with_cases(table, as_table(X), y, False, menu, None, {})
    return rule_sql(table, rule.chart), rule.chart, cases.values


def with_odd_results(n, seed):
    X, y = clinic(n, seed, gaps=0.1)
    X["marker"] = X["marker"].round(1).mask(X["marker"] < 0.7, np.nan).mask(X["noise"] > 1.5, 999)
    X.loc[X.index[:3], "urine"] = "Mrs Smith" if seed == 0 else ["Mrs Smith", "cloudy", "TRACE"]
    return X, y


EXPORTS = {
    "panels and fees": (clinic, Menu(CLINIC_ROWS), {}),
    "rounds": (
        clinic,
        Menu([row | {"required": row["test"] == "scan"} for row in CLINIC_ROWS]),
        {"max_rounds": 3, "planner": "auto"},
    ),
    "blanks, codes and rare words": (
        with_odd_results,
        Menu([*CLINIC_ROWS[:4]]),
        {"dictionary": [{"column": "marker", "blank": "result", "missing": "999"}]},
    ),
    "conditions": (
        abdomen,
        abdomen_menu(ct={"not_if": "egfr < 30|pregnant = yes", "needed_for": "ill"}),
        {"refer_cost": 250},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("sample", "menu", "goal"), EXPORTS.values(), ids=EXPORTS)
def test_an_exported_table_and_its_sql_are_the_chart(monkeypatch, tmp_path, sample, menu, goal):
    monkeypatch.setattr(targets, "_MIN_CASES", 500)
    monkeypatch.setattr(search, "_MAX_GROUPS_PARTED", 50)
    X, y = sample(300, 0)
    fitted = fitted_policy(Cascade(menu, error_cost=900, **QUICK | goal).fit(X, y))
    task = fitted.goal.task
    chart = distil(fitted, task.cases(X, y), 12)
    write_csv([rule_table(chart)], tmp_path / "rules.csv")
    table, (X, y) = RuleTable.read(tmp_path / "rules.csv"), sample(200, 1)
    assert table.is_as_exported
    assert len(table.questions) > 2

    rule, cases = RuleModel.with_cases(table, as_table(X), y, False, menu, None, {})
    expected, done = verdicts(chart, values := task.encode(X)), chart.outcomes(values)
    assert verdicts(rule.chart, cases.values) == expected
    np.testing.assert_allclose(rule.chart.outcomes(cases.values).bills[:, :2], done.bills[:, :2])

    # A laboratory starts with intake, and does what the query orders until it orders no more.
    sql, tests = rule_sql(table, chart_of(table, task)), {test.name: test for test in menu.tests}
    lab = X[list(task.schema.names)].astype(object).map(str, na_action="ignore").astype(object)
    empty = {c.name: "" if c.reading.blank_is_result else "failed" for c in task.schema.columns}
    paid = [name for test in menu.tests if not test.at_intake for name in test.reveals]
    results, n_tests = lab.fillna(empty), np.zeros(len(X))
    lab[paid] = None
    while (said := answers(sql, lab)) and any(action == "order" for action, _, _ in said):
        for row, (_, ordered, _) in enumerate(said):
            for test in split_joined(ordered or ""):
                columns = list(tests[test].reveals)
                lab.loc[row, columns] = results.loc[row, columns]
                n_tests[row] += 1
    assert said == expected
    assert n_tests.tolist() == done.n_tests.tolist()


NUMBERS = [-2.5, 0.0, 1e-7, 0.1, 0.1 + 0.2, 0.3, 5.9, 6.0, 1234567.891]
COMPARE = {"<": np.less, "≤": np.less_equal, ">": np.greater, "at least": np.greater_equal}
COMPARE |= {"=": np.equal, "<>": np.not_equal}
text = st.text("ab'\";-%\\?\n é", min_size=1, max_size=6).map(lambda each: f"x{each}x")


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(text, min_size=7, max_size=7, unique_by=lambda each: (*each.split(),)), st.data())
def test_any_typed_rule_does_what_it_says_whatever_its_names_hold(names, data):
    number, word, *labels = names[:4]
    words = [" ".join(each.split()) for each in names[4:]]
    n = data.draw(st.integers(1, 5))
    rows = {n + 1 + k: [n + 1 + k, "diagnose", *[""] * 7, label] for k, label in enumerate(labels)}
    rows[n + 3] = [n + 3, "refer", *[""] * 8]
    for step in range(1, n + 1):
        question = data.draw(
            st.tuples(st.just(number), st.sampled_from([*COMPARE]), st.sampled_from(NUMBERS))
            | st.tuples(st.just(word), st.sampled_from(["=", "<>"]), st.sampled_from(words))
        )
        links = data.draw(st.tuples(*[st.integers(step + 1, n + 3)] * 3))
        rows[step] = [step, "ask", "", *question, *links, ""]
    X = pd.merge(
        pd.Series([*NUMBERS, np.nan], name=number), pd.Series([*words, None], name=word), "cross"
    )

    def by_hand(case):
        row = rows[1]
        while row[1] == "ask":
            result = case[row[3]]
            is_word = row[3] == word
            yes = (
                (result == row[5]) == (row[4] == "=")
                if is_word
                else COMPARE[row[4]](result, row[5])
            )
            row = rows[row[8 if pd.isna(result) else 6 if yes else 7]]
        return row[1], None, row[9] or None

    cells = [
        [c.replace("\\", "\\\\") if i == 5 and c in words else c for i, c in enumerate(r)]
        for r in rows.values()
    ]
    sql, chart, values = typed(cells, X, np.resize(labels, len(X)), {number: 0, word: 0})
    assert answers(sql, X) == verdicts(chart, values) == [*map(by_hand, X.to_dict("records"))]


def one_question(operator, value, results, **more):
    rows = [[1, "ask", "x", "x", operator, value, 2, 3, 4, ""]]
    rows += [[2 + k, "diagnose", *[""] * 7, label] for k, label in enumerate(["yes", "no", "none"])]
    X = pd.DataFrame({"x": results})
    return typed(rows, X, np.resize(["yes", "no", "none"], len(X)), {"x": 1}, **more)


@pytest.mark.parametrize("operator", ["<", "<=", ">", ">=", "="])
def test_results_as_text_are_read_as_workup_reads_them(operator):
    results = ["<5", ">5", "<=5", ">= 5", "5", " 5.0 ", "-5", ".5", "5e+1", "<6", ">4", "neg"]
    results += ["failed", "NaN", "-999", *map(str, range(40))]
    sql, chart, values = one_question(operator, 5, results, missing_codes="-999")
    assert answers(sql, pd.DataFrame({"x": results})) == verdicts(chart, values)
    others = pd.DataFrame({"x": [None, "", "5,2", "1-2", "2+", "5 H", "01.02.2020", "≤5"]})
    assert answers(sql, others) == [("order", "x", None)] * 2 + [("check", None, None)] * 6


@pytest.mark.parametrize(("operator", "cut"), [("<=", 0.1), ("<", 0.7), ("=", 0.1), ("<=", 9.3)])
def test_a_result_at_the_cut_stays_there_in_single_precision(operator, cut):
    results = [cut - 0.05, cut, cut + 0.05]
    sql, chart, values = one_question(operator, cut, np.float32(results))
    expected = {"<=": ["yes", "yes", "no"], "<": ["yes", "no", "no"], "=": ["no", "yes", "no"]}
    said = answers(sql, pd.DataFrame({"x": results}), {"x": "REAL"})
    assert said == verdicts(chart, values)
    assert [row[2] for row in said] == expected[operator]


@pytest.mark.parametrize("kind", ["TEXT", "INTEGER", "DOUBLE", "BOOLEAN"])
def test_a_coded_category_is_found_in_a_column_of_any_type(kind):
    sql, _, _ = one_question("in", "1", ["0", "1", "1"], other_values="0")
    said = answers(sql, pd.DataFrame({"x": [1, 0]}), {"x": kind})
    assert [row[2] for row in said] == ["yes", "no"]


def test_recoded_cells_and_ranges_of_missing_codes():
    for results, question, cells in (
        ([2.0, 1.0, 9.0], ("in", "male"), {"other_values": "female", "recode": "1=female|2=male"}),
        (["trace", "7", "950"], ("<", 5), {"recode": "trace=0.5", "missing_codes": "900.."}),
    ):
        sql, chart, values = one_question(*question, results, **cells)
        said = answers(sql, pd.DataFrame({"x": results}))
        assert said == verdicts(chart, values)
        assert [row[2] for row in said] == ["yes", "no", "none"]


def test_a_word_in_neither_list_is_no_result():
    results = ["Pos", "POS.", " neg", "équivoque", "failed"]
    for others, fourth in (("neg", "none"), ("", "no")):
        sql, chart, values = one_question("in", "pos", results, other_values=others)
        said = answers(sql, pd.DataFrame({"x": results}))
        assert said == verdicts(chart, values)
        assert [row[2] for row in said] == ["yes", "yes", "no", fourth, "none"]


def test_its_own_columns_keep_their_names_beside_those_of_the_table():
    sql, _, _ = one_question("<", 5, [1.0, 9.0, 9.0])
    for connect in (sqlite3.connect, duckdb.connect):
        with closing(connect(":memory:")) as database:
            database.execute("CREATE TABLE cases AS SELECT 1 AS x, 'on record' AS diagnosis")
            database.execute(f"CREATE VIEW advice AS {sql}")
            assert database.execute("SELECT diagnosis FROM advice").fetchall() == [("yes",)]


def test_a_long_chain_of_questions_does_not_nest_too_deeply():
    rows = [[n, "ask", "", "x", ">", n, n + 1, 32, 32, ""] for n in range(1, 31)]
    rows += [[31 + k, "diagnose", *[""] * 7, label] for k, label in enumerate(["high", "low"])]
    X = pd.DataFrame({"x": [30.0, 31.0]})
    sql, _, _ = typed(rows, X, ["low", "high"], {"x": 0})
    assert [row[2] for row in answers(sql, X)] == ["low", "high"]


def sql_of_a_question(operator, value, cells, **reading):
    rows = [
        (1, "ask", "x", "x", operator, value, 2, 3, 4, ""),
        *((step, "diagnose", *[""] * 7, label) for step, label in ((2, "ill"), (3, "well"))),
        (4, "refer", *[""] * 8),
    ]
    X = carrying(pd.DataFrame({"x": cells * 10}), {"x": ColumnReading(**reading)})
    return typed(rows, X, ["ill", "well"] * 10, {"x": 1})[0]


@pytest.mark.parametrize(
    ("question", "cells", "expected"),
    [
        (("=", "yes"), ["yes", "no"], ["ill", "well"]),
        ((">", 0.5), [1.0, 0.0], ["ill", "well"]),
        (("=", "positive"), ["positive", "negative"], [None, None]),
    ],
)
def test_a_boolean_column_is_read_or_else_sent_back(question, cells, expected):
    with closing(duckdb.connect(":memory:")) as database:
        database.execute("CREATE TABLE cases AS FROM (VALUES (true), (false)) AS v(x)")
        found = database.execute(sql_of_a_question(*question, cells)).fetchall()
    assert [row[2] for row in found] == expected


def test_stray_blanks_within_a_word_do_not_count():
    sql = sql_of_a_question("=", "gram positive", ["gram positive", "none"])
    cases = pd.DataFrame({"x": ["gram\u00a0positive\u00a0", "gram   positive", "grampositive"]})
    assert [row[2] for row in answers(sql, cases)] == ["ill", "ill", "well"]


def test_equal_to_a_censored_number_is_refused():
    with pytest.raises(InputError, match=r"Step 1.*'<0.01' is a comparison"):
        sql_of_a_question("!=", "<0.01", [0.5, 0.001])


def test_a_code_for_missing_that_changes_the_query_changes_its_digest():
    queries = (sql_of_a_question(">", 4, [5.0, 3.0], missing=codes) for codes in ((), (), ("999",)))
    first, again, other = (sql.splitlines()[1] for sql in queries)
    assert (first.startswith("-- Rule: sha256"), first == again, first == other) == (
        True,
        True,
        False,
    )
