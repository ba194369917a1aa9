from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from workup import Cascade
from workup.evaluation.metrics import Estimate
from workup.evaluation.outer import Rival, evaluate
from workup.report import wording
from workup.report.page import write_report
from workup.report.plots import plot_frontier

COLUMNS, LABELS = ["<b>x</b>", "$a^$", "age<50 & 血糖"], ["<i>ill</i>", "{{ well }}"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []


def study(**settings):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=90)
    X = pd.DataFrame(rng.normal(size=(90, 3)) + truth[:, None], columns=COLUMNS)
    y = pd.Series(np.array(LABELS)[truth])
    model = Cascade(belief="gaussian", random_state=0, **settings).fit(X, y)
    return model, evaluate(model, X, y, fixed_panels=True)


@pytest.fixture(scope="module")
def referring():
    return study(error_cost=dict.fromkeys(LABELS, 100), refer_cost=25)


def test_the_page_is_offline_and_users_text_stays_text(referring, tmp_path):
    write_report(tmp_path / "r.html", *referring, title="<u>mine</u>")
    page = Page(tmp_path / "r.html")
    assert "svg" in page.tags
    assert not page.tags & {"b", "i", "u", "script"}
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert {*COLUMNS, *LABELS, "<u>mine</u>"} <= set(page.texts)


def test_the_confusion_matrix_sets_referrals_apart(referring, tmp_path):
    write_report(tmp_path / "r.html", *referring, title="")
    texts, (_, evaluation) = Page(tmp_path / "r.html").texts, referring
    ill, referred = evaluation.sample.truth == 0, evaluation.outcomes.referred
    said = evaluation.outcomes.diagnosis[ill & ~referred]
    expected = [sum(said == 0), sum(said == 1), sum(ill & referred), sum(ill)]
    row = texts.index(LABELS[0]) + 1
    assert min(expected) > 0
    assert texts[row : row + 4] == list(map(str, expected))


def test_the_plot_marks_the_held_out_figures(referring):
    model, evaluation = referring
    ax = Figure().add_subplot()
    plot_frontier(ax, evaluation, model.frontier_)
    points = [tuple(bars.lines[0].get_xydata()[0]) for bars in ax.containers]
    scores = (evaluation.all_tests.score, evaluation.policy)
    assert points == [(score.mean_cost, score.accuracy.value) for score in scores]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{"max_cost": 0}, {"menu": dict.fromkeys(COLUMNS, 0)}])
def test_a_policy_that_orders_nothing(settings, tmp_path):
    write_report(tmp_path / "r.html", *study(**settings), title="")
    assert "The policy ordered no test for any case." in Page(tmp_path / "r.html").texts


@pytest.mark.parametrize(
    ("gain", "claim"),
    [((3, 1, 5), "more accurate"), ((3, -1, 7), "no clear"), ((-3, -5, -1), "less accurate")],
)
def test_a_claim_needs_its_interval(gain, claim):
    assert claim in wording.comparison(Rival(None, Estimate(*np.divide(gain, 100))), "it")
