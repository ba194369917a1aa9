"""The words that the page shows for one case. Its summary repeats them."""

from workup._utils.numerals import money
from workup.data.column import Column
from workup.policy.advice import Advice, Round
from workup.policy.advising import Consultation
from workup.policy.goal import Goal
from workup.policy.outcomes import Outcome
from workup.policy.reasons import about_best_so_far, duration
from workup.web.messages import Display
from workup.web.record import CaseRecord, with_unit

_MAX_HINTS = 5


def of_case(goal: Goal, consultation: Consultation, record: CaseRecord) -> Display:
    advice, schema = consultation.advice, goal.task.schema
    likeliest = sorted((o for o in consultation.outcomes if o.matters), key=lambda o: -o.chance)
    hints = [_hint(schema.columns[schema.names.index(o.column)], o) for o in likeliest[:_MAX_HINTS]]
    hints += ["Other results could change it too."] * (len(likeliest) > _MAX_HINTS)
    if hints and len({outcome.column for outcome in consultation.outcomes}) > 1:
        hints.insert(0, "Taking each result on its own:")
    # The page asks about an unusual result in its own words, and marks it in the record.
    entries = (record.loose.entry, *record.entries.values())
    of_results = {notice for entry in entries for notice in entry.notices}
    rounds = [_round(number, each) for number, each in enumerate(advice.rounds, 1)]
    if wait := sum(each.minutes for each in advice.rounds):
        rounds.append(f"Total wait: {duration(wait)}")
    heading, headline = _heading(goal, advice)
    return Display(
        heading=heading,
        headline=headline,
        hints=hints,
        warnings=[notice for notice in advice.notices if notice not in of_results],
        about_diagnosis=about_best_so_far(advice),
        record=record.lines(advice),
        known=record.known(),
        rounds=rounds,
    )


def out_of_range(column: Column, value: float) -> str:
    result, high = (with_unit(column, f"{number:.7g}") for number in (value, column.high))
    return (
        f"{column.title} is {result}, but the model has only seen results from {column.low:.7g} "
        f"to {high}."
    )


def _heading(goal: Goal, advice: Advice) -> tuple[str, str]:
    tests = " + ".join(map(goal.task.schema.title, advice.tests or advice.awaited))
    order = "Order together" if len(advice.tests) > 1 else "Order next"
    return {
        "order": (f"{order} (round {len(advice.rounds) + 1})" if goal.rounds else order, tests),
        "wait": ("Waiting for", tests),
        "diagnose": ("Diagnosis", str(advice.diagnosis)),
        "refer": ("No diagnosis", "Refer this patient"),
    }[advice.action]


def _round(number: int, each: Round) -> str:
    takes = f" and takes {duration(each.minutes)}" if each.minutes else ""
    return f"Round {number} costs {money(each.price)}{takes}"


def _hint(column: Column, outcome: Outcome) -> str:
    effect = f"the best diagnosis becomes {outcome.diagnosis!r}"
    if outcome.referred:
        effect = "the case becomes too uncertain to diagnose"
    return f"If {column.title} is {_results(column, outcome)}, {effect}."


def _results(column: Column, outcome: Outcome) -> str:
    if outcome.categories:
        return " or ".join(outcome.categories)
    low, high = (None if end is None else f"{end:.12g}" for end in (outcome.low, outcome.high))
    if high is None:
        return "measured at all" if low is None else f"about {with_unit(column, low)} or more"
    if low is None:
        return f"about {with_unit(column, high)} or less"
    return f"about {f'{low} to ' * (low != high)}{with_unit(column, high)}"
