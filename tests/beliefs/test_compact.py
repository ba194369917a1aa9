import numpy as np
import pytest

from benchmarks.synthetic import syn1
from workup import Cascade


@pytest.mark.slow
def test_on_many_cases_it_takes_the_forests_place_and_finds_an_interaction():
    X, y, _ = syn1(8000, 0)
    model = Cascade(max_cost=5, random_state=0).fit(X[:7000], y[:7000])
    assert "forest" not in model.belief_weights_
    assert np.mean(model.predict(X[7000:]) == y[7000:]) > 0.72  # the forest gives 0.65
