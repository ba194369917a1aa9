import numpy as np
import pandas as pd

from benchmarks.menus import overlapping
from workup.problem import cover
from workup.problem.ordering import OrderingRules

COLUMNS = pd.DataFrame(columns=[f"x{index}" for index in range(30)])


def test_a_long_menu_gets_a_full_cover_near_the_cheapest(monkeypatch):
    rules = OrderingRules(overlapping(COLUMNS, 60), COLUMNS.columns)
    given = np.arange(30) < 18
    quick = cover.charge(rules, given, None)
    bought = rules.reveals[quick.ordered[0]][:, given]
    assert bought.any(axis=0).all()
    assert (bought & (bought.sum(axis=0) == 1)).any(axis=1).all()  # none is needless
    monkeypatch.setattr(cover, "_MAX_EXACT_PANELS", 60)
    cheapest = cover.charge(rules, given, None).spent
    assert cheapest <= quick.spent <= 1.3 * cheapest
