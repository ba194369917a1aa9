"""`workup next`: what to do for one case."""

import gc
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from workup.cli.console import print_json
from workup.cli.flags import Json, Model, Texts, argument, option
from workup.errors import InputError, notify
from workup.report.wording import money, probability

if TYPE_CHECKING:
    from workup.policy.advice import Advice, Evidence, Option

MAX_OPTIONS = MAX_CLASSES = 5


def advise(
    model_file: Model,
    results: Annotated[
        Texts,
        argument(
            "[COL=VALUE ...]", "The results so far. Write COL= for a test that gave no result."
        ),
    ] = None,
    ordered: Annotated[
        Texts,
        option(
            "TEST",
            "A test that was ordered, or the tests of one round joined by |. Repeat it for each. "
            "Without it, workup assumes the cheapest tests that give the results.",
        ),
    ] = None,
    unavailable: Annotated[
        Texts, option("TEST", "A test that cannot be ordered for this case. Repeat it for each.")
    ] = None,
    failed: Annotated[
        Texts, option("TEST", "One of the --ordered tests that gave no result. Repeat it for each.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say which test to order next for one case, or the diagnosis."""
    model, columns = _load_quickly(model_file)
    known = parse_results(results or [], columns)
    names = {test.name for test in model.menu_.tests}
    rounds = [[text] if text in names else text.split("|") for text in ordered or ()]
    by_test: dict[str, dict[str, str]] = {test: {} for test in failed or ()}
    advice = model.advise(
        known, ordered=rounds or None, unavailable=unavailable or (), by_test=by_test or None
    )
    for notice in advice.notices:
        notify(notice)
    if as_json:
        print_json(advice.to_dict())
    else:
        print(describe(advice))


def _load_quickly(path: Path) -> tuple[Any, Sequence[str]]:
    """Imports are nearly all of this command's time; spare them the garbage collector's scans."""
    gc.disable()
    try:
        from workup.cascade.base import fitted_policy
        from workup.loading import load

        model = load(path)
        return model, fitted_policy(model).goal.task.schema.inputs
    finally:
        gc.freeze()
        gc.enable()


def parse_results(pairs: list[str], columns: Sequence[str]) -> dict[str, str]:
    results = {}
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"{pair!r} is not a result. Write COL=VALUE, quoted if it has spaces.")
        # Either side may hold "=", as in `age>=50=yes`, so the model's names settle the split.
        names = [name for name in columns if pair.startswith(f"{name}=")]
        name = max(names, key=len, default=pair.partition("=")[0])
        if name in results:
            raise InputError(f"{name!r} has two results. Give it once.")
        results[name] = pair[len(name) + 1 :]
    return results


def describe(advice: "Advice") -> str:
    from workup.policy.reasons import about_best_so_far

    headlines = {
        "order": f"Order: {', '.join(advice.tests)}",
        "wait": f"Wait for: {', '.join(advice.awaited)}",
        "diagnose": f"Diagnose: {advice.diagnosis}",
        "refer": "Refer this patient",
    }
    lines = [headlines[advice.action], advice.reason, ""]
    if advice.action != "diagnose":
        lines.append(f"Best diagnosis so far: {advice.diagnosis}")
    lines += filter(None, [about_best_so_far(advice)])
    ranked = sorted(advice.probabilities.items(), key=lambda pair: -pair[1])
    chances = [f"{label} ({probability(chance)})" for label, chance in ranked[:MAX_CLASSES]]
    rest = f" and {len(ranked) - MAX_CLASSES} less likely" if len(ranked) > MAX_CLASSES else ""
    lines += [f"Probabilities: {', '.join(chances)}{rest}", f"Spent so far: {money(advice.spent)}"]
    if advice.evidence is not None and advice.evidence.steps:
        lines += ["", *_evidence(advice.evidence)]
    # Once testing has stopped, the best of the rest would look worth ordering.
    if advice.tests and len(advice.options) > 1:
        lines += ["", *_options(advice.options)]
    return "\n".join(lines)


def _options(options: Sequence["Option"]) -> list[str]:
    best, shown = max(option.gain_per_cost for option in options), options[:MAX_OPTIONS]
    width = max(len("Test"), *(len(option.test) for option in shown))
    lines = [f"{'Test':<{width}}  {'Price':>9}  Value for money (the best is 100%)"]
    for each in shown:
        share = max(each.gain_per_cost, 0) / best if best > 0 else 0
        lines.append(f"{each.test:<{width}}  {money(each.price):>9}  {share:>4.0%}")
    return lines


def _evidence(evidence: "Evidence") -> list[str]:
    """Each weight is a logarithm, so it is shown as the factor by which it moves the odds."""
    steps = [(step.test or "Known at the start", step.weight) for step in evidence.steps]
    rows = [("Before any result", evidence.prior), *steps, ("All together", evidence.log_odds)]
    width = max(len(name) for name, _ in rows)

    def favours(weight: float) -> str:
        factor = math.exp(min(abs(weight), 20))
        if round(factor, 1) == 1:
            return "favours neither"
        odds = "over 1,000" if factor > 1000 else f"{factor:.{1 if factor < 10 else 0}f}"
        return f"favours {evidence.leading if weight > 0 else evidence.runner_up}, by {odds} to 1"

    return [
        f"Why {evidence.leading}, and not the next most likely diagnosis, {evidence.runner_up}:",
        *(f"  {name:<{width}}  {favours(weight)}" for name, weight in rows),
    ]
