import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from workup import Cascade, InputError, plots, validate
from workup.report.policy.page import write_report
from workup.report.wording import DECISIONS

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
COLUMNS, LABELS = ["<b>x</b>", "$a^$", "age<50 & 血糖"], ["<i>$ill$</i>", "{{ well }}"]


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


def draw(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=120)
    values = rng.normal(size=(120, 3)) + rng.normal(size=(120, 1)) + 1.5 * truth[:, None]
    X = pd.DataFrame(values, columns=COLUMNS).mask(rng.random((120, 3)) < 0.1)
    return X, pd.Series(np.array(LABELS)[truth])


def study(**settings):
    model = Cascade(belief="gaussian", planner="greedy", random_state=0, **settings).fit(*draw(0))
    return validate(model, *draw(1), by=COLUMNS[1], healthy=LABELS[1])


@pytest.fixture(scope="module")
def result():
    return study(error_cost=dict.fromkeys(LABELS, 100), refer_cost=25, covariance="sparse")


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "r.html"
    write_report(json.loads(json.dumps(result)), path, title="<u>mine</u>")
    return Page(path)


def test_the_page_is_offline_and_users_text_stays_text(page):
    assert not page.tags & {"b", "i", "u", "script"}
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert {*COLUMNS, *LABELS, "<u>mine</u>"} <= set(page.texts)
    assert f"Diagnosed {LABELS[0]}" in page.texts


def test_the_page_opens_with_the_verdict_and_has_every_part(page, result):
    parts = [
        *result["verdict"],
        *("Best fixed panel", "The doctors' tests", "What more spending buys"),
        *(
            "Can the probabilities be trusted?",
            "Sensitivity and specificity",
            "Net benefit",
            "Subgroups",
        ),
        *("Missing results", "How these cases differ from the development data"),
        *("The learned graph", "The cohort"),
        "Settings and versions",
    ]
    places = [page.texts.index(part) for part in parts]
    assert places == sorted(places)


def test_the_confusion_matrix_sets_referrals_apart(page, result):
    ill = result["classes"][0]
    expected = [ill["cases"], *ill["diagnosed"], ill["referred"]]
    assert min(expected) > 0
    assert sum(expected[1:]) == expected[0]
    assert ill["sensitivity"]["value"] == pytest.approx(expected[1] / expected[0], abs=0.01)
    row = page.texts.index(LABELS[0], page.texts.index("Predictive value")) + 1
    assert page.texts[row : row + 4] == list(map(str, expected))


@pytest.mark.parametrize("name", plots.__all__)
def test_every_plot_draws_on_the_axis_it_is_given(result, name):
    figure = Figure()
    other, ax = figure.subplots(2)
    getattr(plots, name)(result, ax)
    assert (ax.has_data(), other.has_data(), len(figure.axes)) == (True, False, 2)


def test_the_frontier_marks_the_held_out_figures(result):
    ax = Figure().add_subplot()
    plots.plot_frontier(result, ax)
    points = {bars.get_label(): tuple(bars.lines[0].get_xydata()[0]) for bars in ax.containers}
    policy = result["policy"]
    assert points["This policy"] == (policy["mean_cost"]["value"], policy["accuracy"]["value"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("settings", [{"max_cost": 0}, {"menu": dict.fromkeys(COLUMNS, 0)}])
def test_a_policy_that_orders_nothing(settings, tmp_path):
    write_report(result := study(**settings), tmp_path / "r.html")
    assert "The policy ordered no test for any case." in Page(tmp_path / "r.html").texts
    with pytest.raises(InputError, match="sparse"):
        plots.plot_graph(result, Figure().add_subplot())


def test_the_decision_comes_first(page, result):
    start = page.texts.index(result["decision"]["reason"])
    assert page.texts[start - 1] == DECISIONS[result["decision"]["outcome"]]
    assert page.texts[start - 2] == LABELS[1]  # the end of the heading


@pytest.mark.parametrize("version", [1, 2])
def test_the_released_json_still_gives_a_page(tmp_path, version):
    released = Path(__file__).parents[2] / "released" / f"version{version}" / "report.json"
    result = json.loads(released.read_text("utf-8"))["result"]
    write_report(result, tmp_path / "old.html")
    assert result["format"] == version
    assert result["verdict"][0] in Page(tmp_path / "old.html").texts


def test_a_void_certificate_shows(tmp_path):
    model = Cascade(belief="gaussian", max_cost=2, random_state=0).fit(*draw(0))
    model = model.certify(*draw(2), min_sensitivity={LABELS[0]: 0.5})
    write_report(validate(model, *draw(1), prevalence={LABELS[0]: 0.1}), tmp_path / "r.html")
    assert any("certificate is no longer valid" in text for text in Page(tmp_path / "r.html").texts)
