"""A Dirichlet prior from statements about genes, by maximum entropy."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack
from scipy.special import digamma, gammaln, polygamma, softmax

from workup._utils.arrays import Floats
from workup._utils.checks import amount
from workup._utils.limits import MAX_STATEMENTS, at_most
from workup.errors import InputError, notify
from workup.study.priors.logic import evaluate, gene_states, parse, rule_lines
from workup.study.settings import pseudo_count


def pathway_prior(
    genes: Sequence[str],
    statements: str | Iterable[str],
    *,
    trust: float = 0.5,
    worth: float | None = None,
) -> Floats:
    """One class's prior over the on/off patterns of `genes`, the first gene the highest bit.

    It minimises ``trust * (mean expected violation) - (1 - trust) * (entropy per bin)``, a
    reduction of the maximal knowledge-driven information prior of Boluki et al. (2017).

    Parameters
    ----------
    genes : list of str
        The measured genes.
    statements : str or list of str
        Lines such as ``if ATM and not Wip1 then p53``, or `Network.statements`.
    trust : float
        From 0, which gives a flat prior, to below 1.
    worth : float, optional
        The prior's strength in cases; by default one for each bin.
    """
    text = statements if isinstance(statements, str) else "\n".join(statements)
    return prior_from_lines(genes, list(rule_lines(text, "The statements")), trust, worth)


def prior_from_lines(
    genes: Sequence[str], lines: list[tuple[str, str]], trust: float, worth: float | None
) -> Floats:
    values, n_bins = gene_states(genes), 2 ** len(genes)
    if amount(trust, "trust") >= 1:
        raise InputError(f"trust must be at least 0 and below 1, not {trust!r}.")
    strength = float(n_bins) if worth is None else pseudo_count(worth, "worth")
    at_most(MAX_STATEMENTS, len(lines), "statements", "Measure fewer genes.")
    if not lines:
        notify("There is no statement about the measured genes, so the prior is flat.")
        return np.full(n_bins, strength / n_bins)
    applying, violating = [], []
    for line, where in lines:
        parts: list[Any] = parse(line, "statement", where).children
        condition, outcome = (evaluate(part, values, where) for part in parts)
        if not condition.any():
            raise InputError(f"{where}: the condition can never hold.")
        applying.append(csr_array(condition[None], dtype=float))
        violating.append(csr_array((condition & ~outcome)[None], dtype=float))
    applies, violates = vstack(applying), vstack(violating)

    def objective(logits: Floats) -> tuple[float, Floats]:
        shares = softmax(logits)
        alpha = strength * shares
        covered = applies @ alpha
        violation = violates @ alpha / covered
        entropy = np.mean(gammaln(alpha) - (alpha - 1) * digamma(alpha))
        slope = trust * ((1 / covered) @ violates - (violation / covered) @ applies) / len(lines)
        slope += (1 - trust) * (alpha - 1) * polygamma(1, alpha) / n_bins
        value = trust * violation.mean() - (1 - trust) * entropy
        # Scaled by the bins, so that the tolerances mean the same for any number of genes.
        return n_bins * value, n_bins * alpha * (slope - shares @ slope)

    bounds, options = [(-15, 15)] * n_bins, {"ftol": 1e-13, "gtol": 1e-7, "maxiter": 2000}
    found = minimize(
        objective, np.zeros(n_bins), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    if found.status == 1:
        notify("The search for the pathway prior did not settle; it is the best that was found.")
    return np.asarray(strength * softmax(found.x))
