"""The study page, as a person reads it in a browser."""

import re

import numpy as np
import pytest

from workup import MarkerStudy, Study, workflows

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
LABELS = [f"Chronic inflammatory demyelinating polyneuropathy, variant {n}" for n in range(6)]
A4_WIDTH = 718  # pixels between the margins

# The words that are split over two lines, or that stick out of their cell or of the page.
DAMAGED_WORDS = """() => {
  const damaged = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode, box = text.parentElement.closest("th, td, p, h2");
    for (const word of box ? text.data.matchAll(/\\w+/g) : []) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const lines = range.getClientRects();
      const edge = Math.min(box.getBoundingClientRect().right, innerWidth);
      if (lines.length > 1 || lines[0].right > edge) damaged.push(word[0]);
    }
  }
  return damaged;
}"""


@pytest.fixture
def opened(browser, tmp_path):
    page = browser.new_page()

    def open_report(study, **question):
        study.save(tmp_path / "s.json")
        workflows.report_on_study(tmp_path / "s.json", tmp_path / "s.html", **question)
        page.goto((tmp_path / "s.html").as_uri())
        return page

    yield open_report
    page.close()


@pytest.mark.parametrize(
    ("each", "question", "headline", "reason"),
    [
        (0, {"budget": 5, "error_worth": 10}, "Stop: the budget is too small", "budget is 5.00"),
        (0, {"budget": 200, "error_worth": 10}, r"Collect \d+ more", "but the goal needs them"),
        (15, {"budget": 20}, "Stop: the goal is met", "at least 70% accuracy"),
    ],
)
def test_a_goal_and_a_budget_give_one_decision(opened, each, question, headline, reason):
    study = Study({"control": [40, 10], "case": [10, 40]}, [0.5, 0.5], guard=False)
    for _ in range(each):
        study.add("control", 0)
        study.add("case", 1)
    page = opened(study, goal={"accuracy": 0.7}, **question)
    box = page.get_by_role("region", name="Decision")
    assert re.match(headline, box.get_by_role("heading").inner_text())
    assert reason in box.inner_text()
    assert len(re.findall(r"\b(?:Collect|Stop)\b", page.inner_text("body"))) == 1


@pytest.mark.parametrize("kind", ["bins", pytest.param("markers", marks=pytest.mark.slow)])
def test_long_labels_are_whole_on_screen_and_on_paper(opened, kind):
    shares = dict.fromkeys(LABELS, 1 / 6)
    if kind == "bins":
        study = Study(dict(zip(LABELS, 1 + 9 * np.eye(6), strict=True)), shares, guard=False)
    else:
        study, y = MarkerStudy(shares), np.arange(30) % 6
        X = np.random.default_rng(0).normal(size=(30, 2)) + 2 * y[:, None]
        study.add_table(X, np.take(LABELS, y))
    page = opened(study, budget=3)
    page.set_viewport_size({"width": 1200, "height": 1000})
    assert page.evaluate(DAMAGED_WORDS) == []
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    for label in LABELS:
        assert page.get_by_role("rowheader", name=label, exact=True).first.is_visible()
        assert page.get_by_role("columnheader", name=label).is_visible()
    assert page.evaluate(DAMAGED_WORDS) == []
