"""The controls that messages may name, by field, and which of them each part of the page has."""

from workup.workbench.wording import Control, Wording

OWN_PATIENTS = "(each row is a different patient)"
NO_NAMES, USE_ALL = "There is none", "Spend all of it"

LAYOUT = {
    "sheet": Control("Sheet", ("--sheet",), "Its name or number in the workbook"),
    "encoding": Control("Encoding", ("--encoding",), "If letters look wrong. For example, cp1250"),
    "header": Control("Row of column names", ("--no-header",), choice=NO_NAMES),
}
TARGET = Control("Column with the diagnosis", ("--target",))
GROUP = Control("Column with the patient", ("--group",), "If this is empty, workup looks for one")
HEALTHY = Control("Class without disease", ("--healthy",), "Needed to count missed disease")
CONFIRM = Control(
    "Real tests that give the diagnosis away",
    ("--confirm",),
    "Only if a warning names them. Put | between names",
)

PIVOT_SECTION = Control("Pivot a file that has a row for each result", ("`workup pivot`",))
EXPORT_COLUMNS = {
    "id": Control("Column with the case", ("--id",)),
    "test": Control("Column with the test"),
    "detail": Control("Column with the specimen", ("--test",), "Optional: blood or urine"),
    "value": Control("Column with the result", ("--value",)),
    "comparator": Control("Column with the comparator", ("--comparator",), "Optional: < and >"),
    "unit": Control("Column with the unit", ("--unit",), "Optional"),
    "time": Control("Column with the time", ("--time",), "Optional"),
    "clock": Control(
        "Column with the time of day", ("--time again",), "If the other column has only dates"
    ),
}
EXPORT = {
    "before": Control(
        "Keep results before",
        ("--before",),
        "A time, or a column of the table below. For two columns, write date|time",
    ),
    "where": Control(
        "Keep only rows where", ("--where",), "For example, status=final|corrected; fluid=blood"
    ),
    "take": Control("If a test was repeated, keep", ("--take",)),
    "repeats": Control("Results to keep of each test", ("--repeats",), "1 if this is empty"),
    "missing": Control("Words that mean no result", ("--missing",), "For example, -99|see lab"),
    "same": Control("Units that are the same", ("--same-unit",), "For example, ng/mL=ug/L|sec=s"),
    "ignore": Control(
        "Columns that make no difference", ("--ignore",), "For example, ward|admitted"
    ),
}
JOIN = Control("A table with a row per case, such as the diagnoses", ("--join",), is_file=True)
DICTIONARY_FILE = Control(
    "Data dictionary for this file",
    ("--dictionary", "--missing", "--categorical"),
    "Optional. It states units, kinds of column and codes for a missing result",
    is_file=True,
)

COLUMNS = Control("How each column is read", ("--dictionary",))
CORRECTIONS = {
    "kind": Control("Kind", ("--categorical",), choice="category", by_column=True),
    "label": Control("Label"),
    "unit": Control("Unit"),
    "levels": Control("Levels", hint="low|high"),
    "missing": Control("Codes for missing", ("--missing",), "0|999", by_column=True),
    "blank": Control("A blank is"),
    "recode": Control("Recode", hint="1=male|2=female"),
    "code": Control("LOINC code"),
}

AMOUNTS = {
    "error_cost": Control(
        "Price of a wrong diagnosis", ("--error-cost",), "In the same currency as the tests"
    ),
    "mean_cost": Control(
        "Budget for the average case", ("--mean-cost",), "Some cases may cost more than this"
    ),
    "max_cost": Control("Limit for any one case", ("--max-cost",), "No case costs more than this"),
    "refer_cost": Control(
        "Price of a referral", ("--refer-cost",), "If this is empty, every case gets a diagnosis"
    ),
    "max_rounds": Control(
        "Maximum rounds of tests", ("--max-rounds",), "If this is empty, tests go one at a time"
    ),
    "wait_cost": Control(
        "Price of an hour's wait", ("--wait-cost",), "Needs turnaround times in step 2"
    ),
}
SPEND_BUDGET = Control("Use of the budget", ("--spend-budget",), choice=USE_ALL)
MISS, PREVALENCE = Control("Price of missing it"), Control("Prevalence (%)", ("--prevalence",))
CLASS_REQUIREMENTS = {
    "min_sensitivity": Control("Minimum sensitivity (%)", ("--min-sensitivity",)),
    "max_missed": Control("Maximum missed (%)", ("--max-missed",)),
    "min_predictive_value": Control("Minimum predictive value (%)", ("--min-predictive-value",)),
}
REQUIREMENTS = {
    "max_error": Control(
        "Maximum wrong diagnoses (%)", ("--max-error",), "Among the cases that get a diagnosis"
    ),
    "max_referral": Control("Maximum referrals (%)", ("--max-referral",), "Among all cases"),
}
COMPARE = Control("Compare with", ("--compare",), "A column with a score or the doctors' diagnoses")

SITE_PRICES = Control(
    "The site's own price list", ("--menu",), "Optional. A model has its own", is_file=True
)
DATE, PERIOD = Control("Column with the date", ("--time",)), Control("Period", ("--every",))
OUTCOME = Control("Column with the outcome", ("--target",), "Optional. It may have blanks")
REFERENCE = Control(
    "Reference cases",
    ("--reference",),
    "Optional. Earlier cases that show what to expect",
    is_file=True,
)

_OF_CASES = (
    *LAYOUT.values(),
    *(TARGET, GROUP, HEALTHY, CONFIRM),
    GROUP._replace(stands_for=("--group none",), choice=OWN_PATIENTS),
)
_REQUIRED = (*CLASS_REQUIREMENTS.values(), *REQUIREMENTS.values())
PIVOTING = Wording(
    LAYOUT.values(), [JOIN, DICTIONARY_FILE], EXPORT_COLUMNS.values(), EXPORT.values()
)
FITTING = Wording(
    _OF_CASES,
    _REQUIRED,
    CORRECTIONS.values(),
    AMOUNTS.values(),
    [PIVOT_SECTION, COLUMNS, SPEND_BUDGET, PREVALENCE, COMPARE],
)
VALIDATING = Wording(_OF_CASES, _REQUIRED, [DICTIONARY_FILE, SITE_PRICES])
MONITORING = Wording(_OF_CASES, [DICTIONARY_FILE, DATE, PERIOD, OUTCOME, REFERENCE])
