"""Figures as the verdict and the decision quote them."""

from workup.evaluation.metrics import Estimate

_MAX_CASES_TO_ASK = 1e6


def rounded(value: float) -> str:
    return f"{value:.2g}" if 0 < abs(value) < 1 else f"{value:,.0f}"


def difference(lead: Estimate) -> str:
    value, low, high = (
        ("+" if end > 0 else "") + rounded(end + 0.0) for end in (lead.value, lead.low, lead.high)
    )
    return f"{value}, 95% interval {low} to {high}"


def with_interval(share: Estimate) -> str:
    return f"{share.value:.1%} ({share.low:.1%} to {share.high:.1%})"


def roughly(n_cases: float) -> str:
    return f"{float(f'{n_cases:.2g}'):,.0f}" if n_cases < _MAX_CASES_TO_ASK else "a million or more"
