"""`workup next`: what to do for one case."""

import gc
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from workup.cli.console import print_json
from workup.cli.flags import Json, Model, Texts, argument, option
from workup.errors import InputError, notify
from workup.report.wording import money, probability

if TYPE_CHECKING:
    from workup.policy.advice import Advice, Evidence

MAX_OPTIONS = 5


def advise(
    model_file: Model,
    results: Annotated[
        Texts, argument("[COL=VALUE ...]", "Results so far. COL= is a failed test.")
    ] = None,
    ordered: Annotated[
        Texts,
        option(
            "TEST",
            "A test that was bought, or a round of them joined by |. Repeatable. "
            "Default: the cheapest for the results.",
        ),
    ] = None,
    unavailable: Annotated[
        Texts, option("TEST", "A test that cannot be ordered. Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say which test to order next for one case, or the diagnosis."""
    model, columns = _load_quickly(model_file)
    known = parse_results(results or [], columns)
    names = {test.name for test in model.menu_.tests}
    rounds = [[text] if text in names else text.split("|") for text in ordered or ()]
    advice = model.advise(known, ordered=rounds or None, unavailable=unavailable or ())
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
    headlines = {
        "order": f"Order: {', '.join(advice.tests)}",
        "wait": "Wait",
        "diagnose": f"Diagnose: {advice.diagnosis}",
        "refer": "Refer",
    }
    lines = [headlines[advice.action], advice.reason, ""]
    if advice.action != "diagnose":
        lines.append(f"Best diagnosis so far: {advice.diagnosis}")
    ranked = sorted(advice.probabilities.items(), key=lambda pair: -pair[1])
    lines.append("Probabilities: " + ", ".join(f"{c} ({probability(p)})" for c, p in ranked))
    lines.append(f"Spent: {money(advice.spent)}")
    if advice.evidence is not None and advice.evidence.steps:
        lines += ["", *_evidence(advice.evidence)]
    if options := advice.options[:MAX_OPTIONS]:
        width = max(len("Test"), *(len(option.test) for option in options))
        lines += ["", f"{'Test':<{width}}  {'Price':>9}  {'Gain':>9}  {'Gain/price':>10}"]
        lines += [
            f"{o.test:<{width}}  {money(o.price):>9}  {o.gain:>9.3g}  {o.gain_per_cost:>10.3g}"
            for o in options
        ]
    return "\n".join(lines)


def _evidence(evidence: "Evidence") -> list[str]:
    steps = [(step.test or "(intake)", step.weight) for step in evidence.steps]
    rows = [("(prior)", evidence.prior), *steps, ("(now)", evidence.log_odds)]
    width = max(len(name) for name, _ in rows)
    return [
        f"Log-odds of {evidence.leading} against {evidence.runner_up} "
        "(the amounts depend on the order):",
        *(f"  {name:<{width}}  {amount:>+z6.2f}" for name, amount in rows),
    ]
