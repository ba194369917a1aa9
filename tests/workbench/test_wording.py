import ast
import re
from pathlib import Path

import pytest

import workup
from workup.workbench.controls import FITTING, MONITORING, PIVOTING, VALIDATING


@pytest.mark.parametrize(
    ("wording", "message", "expected"),
    [
        (PIVOTING, "as in --where 'status=F'.", "as in 'status=F' under “Keep only rows where”."),
        (PIVOTING, "pass --ignore 'x'.", "put 'x' under “Columns that make no difference”."),
        (PIVOTING, "of times (--time).", "of times (“Column with the time”)."),
        (PIVOTING, "with a second --test.", "with “Column with the specimen”."),
        (
            PIVOTING,
            "Pass --time 'd' --time 't'",
            "Put 'd' under “Column with the time” and 't' under “Column with the time of day”",
        ),
        (FITTING, "with error_cost (--error-cost) or", "with “Price of a wrong diagnosis” or"),
        (FITTING, "refer (refer_cost, --refer-cost)", "refer (“Price of a referral”)"),
        (FITTING, "within mean_cost=12.", "within “Budget for the average case” = 12."),
        (FITTING, "in a --dictionary.", "in “How each column is read”."),
        (FITTING, "the healthy class (--healthy).", "the healthy class (“Class without disease”)."),
        (
            FITTING,
            "pass --missing 'Na=999', or",
            "put '999' under “Codes for missing” in the row of 'Na', or",
        ),
        (
            FITTING,
            "with --categorical 'a=b'.",
            "with 'category' under “Kind” in the row of 'a=b'.",
        ),
        (
            FITTING,
            "pass groups=False (--group none) if",
            "choose '(each row is a different patient)' under “Column with the patient” if",
        ),
        (FITTING, "(min_coverage, --min-coverage)", "(the command line's option --min-coverage)"),
        (VALIDATING, "pass --missing 'a=9'.", "use “Data dictionary for this file”."),
        (MONITORING, "column for --time: 'x'", "column for “Column with the date”: 'x'"),
    ],
)
def test_a_flag_becomes_its_control(wording, message, expected):
    assert wording(message) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The patients' column 'max_cost' has '--target', and \"it's --sheet\" too.",
        "max_cost.csv and my--sheet.csv have blood_group.",
        "  workup refit 'a, b.workup' use.csv --target outcome --time date",
        "Fit it again with workup fit --healthy well, or run `workup check --sheet 2`.",
    ],
)
def test_quoted_text_and_commands_are_left_alone(text):
    assert FITTING(text) == MONITORING(text) == text


# Modules whose messages no step of the workbench can cause.
ELSEWHERE = {"cli", "web", "study", "neural", "replay.py", "retarget.py", "demo.py", "workbench"}
# Named only once they were given, or if no report was asked for. The page does neither.
NEVER_SHOWN = {"--drop", "--intake", "--method", "--unlabelled", "--refit", "--score-on", "--sql"}
NEVER_SHOWN |= {"--json", "--report"}
# Advice for which a message sends the user to the command line.
COMMAND_LINE_ONLY = {"--min-coverage", "--certify-share"}


def flags_in(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", "\n".join(map(str, texts))))


def test_every_flag_that_can_reach_the_page_has_a_control():
    source, lacking = Path(workup.__file__).parent, {}
    for path in source.rglob("*.py"):
        if ELSEWHERE & (parts := {*path.relative_to(source).parts}):
            continue
        wordings = [FITTING]
        if "exports" in parts or path == source / "tables" / "options.py":
            wordings = [PIVOTING]
        elif parts & {"monitoring", "monitor.py"}:
            wordings = [MONITORING]
        elif parts & {"tables", "data"}:
            wordings = [FITTING, VALIDATING, MONITORING]
        known = set.intersection(*(set(each.controls) for each in wordings))
        if flags := flags_in(path) - known - NEVER_SHOWN - COMMAND_LINE_ONLY:
            lacking[str(path)] = flags
    assert lacking == {}
