import math
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workup.data.values import fold, is_missing, parse_number

quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("63", 63),
        (" 1.5 ", 1.5),
        ("1e3", 1000),
        (".5", 0.5),
        (">= 90", 90),
        ("≤5", 5),
        ("0,5", 0.5),
        ("0,123", 0.123),
        ("1234,567", 1234.567),
        ("1.234", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1,23,456", 123456),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("\u22123", -3),
        ("\uff11\uff12", 12),
    ],
)
def test_numbers_as_typed(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    "text",
    ["", "1,234", "<1,234", "nan", "inf", "1e999", "1_0", "1.99.", "1 2", "10³", "2+", "1-5", "-"],
)
def test_what_is_no_number(text):
    assert parse_number(text) is None


@quick
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_reads_back(number):
    assert parse_number(repr(number)) == number


@quick
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_read_back_in_each_convention(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_number(text) == cents / 100


@quick
@given(st.integers(-(10**5), 10**5))
def test_a_censored_value_lies_just_past_its_limit_even_in_float32(hundredths):
    limit = hundredths / 100
    below, above = parse_number(f"<{limit}"), parse_number(f"> {limit}")
    assert limit - 0.01 < np.float32(below) < np.float32(limit) < np.float32(above) < limit + 0.01


@quick
@given(st.text() | st.text("0123456789.,eE+-<>= '"))
def test_any_text_gives_a_finite_number_or_none(text):
    number = parse_number(text)
    assert number is None or math.isfinite(number)


@quick
@given(st.text())
def test_fold_ignores_blanks_and_unicode_form(text):
    assert fold(f" {unicodedata.normalize('NFD', text)}\t") == fold(text) == fold(fold(text))


def test_fold_ignores_case_but_not_punctuation():
    assert fold("Na+\u00a0 [mmol/L]") == fold("NA+ [MMOL/l]") != fold("Na- [mmol/L]")


def test_gap_words():
    assert all(map(is_missing, ["", " ", "\t?", "NA", "n/a", "NaN", "NULL", "#DIV/0!"]))
    assert not any(map(is_missing, ["None", "neg", "-", "0", "Na", "unknown"]))


def test_values_come_without_pandas():
    code = "import sys, workup.data.values; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
