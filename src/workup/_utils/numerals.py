"""Shares, money and probabilities, as every sentence writes them."""


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def money(amount: float) -> str:
    return f"{amount:.2g}" if 0 < amount < 0.1 else f"{amount:,.2f}"


def probability(chance: float) -> str:
    """Never rounded to certainty."""
    if chance < 0.001:
        return "under 0.1%"
    return "over 99.9%" if chance > 0.999 else percent(chance)
