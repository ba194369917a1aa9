import numpy as np
import pytest
from scipy.stats import beta, norm
from sklearn.datasets import load_breast_cancer

from workup import MarkerStudy, Study
from workup.study.sampling.cheapest import cheapest
from workup.study.sampling.evidence import classes_differ, shown_sensitivities

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
SHIFTS = np.array([1.2, 0.8, 0])


def normal(counts, rng, shifts=SHIFTS):
    y = np.repeat([0, 1], counts)
    return rng.normal(size=(len(y), len(shifts))) + np.outer(y, shifts), y


def of_markers(X, y, prevalence=(0.5, 0.5), **settings):
    study = MarkerStudy(list(prevalence), **settings)
    study.add_table(X, y)
    return study


def of_bins(counts, prior=None, **settings):
    prior = np.ones_like(counts) if prior is None else prior
    study = Study(dict(enumerate(prior)), [0.5, 0.5], **settings)
    for label, bin in np.ndindex(np.shape(counts)):
        for _ in range(counts[label][bin]):
            study.add(label, bin)
    return study


@pytest.mark.parametrize("costs", [(1, 1), (200, 10), (1, 3, 30)])
@pytest.mark.parametrize("floor", [0, 0.25])
def test_the_search_finds_the_cheapest_counts_by_enumeration(costs, floor):
    costs, sizes = np.array(costs, float), np.full(len(costs), 10.0)
    floors = np.full(len(costs), floor)

    def suffices(split):
        return (1 / (sizes + split)).mean(axis=-1) <= 1 / 30

    def keeps_floor(split):
        total = sizes + split
        return (total >= np.floor(floor * total.sum(axis=-1, keepdims=True))).all(axis=-1)

    every = np.indices([130] * len(costs)).reshape(len(costs), -1).T
    least = (every[suffices(every) & keeps_floor(every)] @ costs).min()
    found = cheapest(suffices, costs, sizes, floors)
    assert suffices(found)
    assert keeps_floor(found)
    assert found @ costs <= (1.08 if floor else 1.05) * least  # the mixes are on a grid
    assert cheapest(lambda split: split.sum() > 1000, costs, sizes, floors) is None


def test_the_size_buys_more_of_the_cheaper_class():
    pilot, goal = normal((15, 15), np.random.default_rng(0), 1.5 * SHIFTS), 0.8
    size, by_count = (of_markers(*pilot, costs=c).needed(goal) for c in ([10, 200], None))
    assert size.counts[0] > 3 * size.counts[1]
    assert size.cost == 10 * size.counts[0] + 200 * size.counts[1] > 0
    assert size.cost < 0.8 * (10 * by_count.counts[0] + 200 * by_count.counts[1])


@pytest.mark.parametrize("chance", [0.8, 0.9])
def test_a_size_reaches_its_goal_as_often_as_asked_in_truths_from_the_posterior(chance):
    counts, goal = np.array([[3, 3, 2, 2, 1, 1, 0, 0]] * 2), 0.66
    counts[1] = counts[0, ::-1]
    prior = np.array([[1.1] * 4 + [1] * 4, [1] * 4 + [1.1] * 4])
    size = of_bins(counts, prior, guard=False).needed(goal, chance=chance)
    rng, alpha = np.random.default_rng(0), counts + prior
    truths = np.stack([rng.dirichlet(row, 20_000) for row in alpha], axis=1)
    later = alpha + rng.multinomial(list(size.counts.values()), truths)
    said = (later / later.sum(axis=2, keepdims=True)).argmax(axis=1)
    accuracy = np.take_along_axis(truths, said[:, None], 1).sum(axis=(1, 2)) / 2
    assert size.specimens > 0
    assert chance <= size.chance <= np.mean(accuracy >= goal) + 0.03 < chance + 0.12


def test_a_lucky_pilot_is_not_told_that_it_is_done():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X, y = X.filter(like="error").iloc[:, [0, 1, 4, 5, 7]], y.map({0: "ill", 1: "well"})
    pilot = y.groupby(y).sample(15, random_state=0).index
    study = of_markers(X.loc[pilot], y[pilot], (0.3, 0.7), costs={"ill": 3})
    found = (study.predict(X.drop(pilot)) == y.drop(pilot)).groupby(y).mean()
    assert found @ [0.3, 0.7] < 0.75 < 0.9 < 1 - study.error
    # The model alone gives both goals this chance now.
    assert study.needed(accuracy=0.9, chance=0.65).specimens > 0
    assert study.needed(accuracy=0.85).specimens > 0


@pytest.mark.parametrize("size", [0, 5, 20])
def test_already_takes_the_exact_lower_bound_of_the_specimens_own_hits(size):
    study = of_bins([[size, 0], [0, size]], [[999, 1], [1, 999]], guard=False)
    bound = 0.2 ** (1 / size) if size else 0.02  # with no miss
    assert study.needed(sensitivity={1: bound + 0.01}).counts[1] > 0
    assert (study.needed(sensitivity={1: bound - 0.01}).specimens == 0) == (size > 0)


def test_an_earlier_table_does_not_show_that_the_goal_is_met():
    cases = normal((100, 100), np.random.default_rng(0))
    assert of_markers(*cases).needed(0.65).specimens == 0
    assert MarkerStudy([0.5, 0.5], earlier=cases, discount=1).needed(0.65).specimens > 0


def test_shown_sensitivities_have_the_bounds_of_clopper_and_pearson():
    drawn = shown_sensitivities(np.array([12.0, 0]), np.array([15.0, 15]))
    assert np.quantile(drawn, 0.2, axis=0) == pytest.approx([beta.ppf(0.2, 12, 4), 0], abs=1e-3)


def test_a_goal_above_the_ceiling_gets_no_size():
    study = of_markers(*normal((100, 100), np.random.default_rng(0)))
    size = study.needed(accuracy=0.9)
    assert (size.specimens, size.chance < 0.02) == (None, True)
    assert size.ceiling == pytest.approx(norm.cdf(np.linalg.norm(SHIFTS) / 2), abs=0.05)


@pytest.mark.parametrize(("n_markers", "prevalence"), [(2, 0.5), (8, 0.5), (8, 0.1), (30, 0.5)])
def test_a_pilot_of_noise_cannot_tell(n_markers, prevalence):
    cases = normal((15, 15), np.random.default_rng(n_markers), np.zeros(n_markers))
    study = of_markers(*cases, (1 - prevalence, prevalence))
    size = study.needed(0.65)
    assert "this pilot cannot tell" in size.reason
    assert (size.specimens, size.chance, size.ceiling, study.least_error) == (None,) * 4


def test_bins_of_noise_cannot_tell_unless_the_priors_say_otherwise():
    noise = np.random.default_rng(0).multinomial(15, [1 / 8] * 8, 2)
    assert (of_bins(noise).needed(0.65).ceiling, of_bins(noise).least_error) == (None, None)
    assert of_bins(0 * noise).needed(0.65).ceiling is None
    assert of_bins([[13, 2], [2, 13]]).needed(0.65).specimens == 0
    assert of_bins([[0, 0], [0, 0]], [[40, 10], [10, 40]]).needed(0.65).specimens > 0


def test_the_permutation_test_passes_one_in_a_hundred_by_chance():
    rng, truth = np.random.default_rng(0), np.arange(12) % 2
    markers = rng.lognormal(size=(600, 12))
    passed = sum(classes_differ(truth, lambda y, x=x: y @ x, 0) for x in markers)
    assert 1 <= passed <= 14


@pytest.mark.slow
def test_studies_that_are_given_a_size_reach_their_goal():
    met = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        shifts = rng.uniform(0.3, 1.2) * rng.normal(size=4)
        X, y = normal((15, 15), rng, shifts)
        study = of_markers(X, y)
        if (size := study.needed(0.75)).counts is None:
            continue
        if size.specimens:
            study.add_table(*normal(list(size.counts.values()), rng, shifts))
        X, y = normal((2000, 2000), rng, shifts)
        met.append(np.mean(study.predict(X) == y) >= 0.75)
    assert len(met) >= 10
    assert np.mean(met) >= 0.72
