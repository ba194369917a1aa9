"""What a reader sees of the reports and the flowchart, on a screen and on A4."""

import numpy as np
import pandas as pd
import pytest

from workup import Cascade, validate
from workup.cli import main
from workup.report.policy.page import write_report
from workup.workflows import export_flowchart
from workup.workflows.options import CasesFile, Compute

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
LABELS = [
    "Myelodysplastic syndrome with ring sideroblasts, single line",
    "Myelodysplastic syndrome with ring sideroblasts, three lines",
    "Autoimmune haemolytic anaemia caused by cold IgM agglutinins",
    "Hypogammaglobulinaemia with thrombocytopenia and neutropenia",
    "anaemia_of_chronic_kidney_disease_with_lack_of_iron_in_store",
    "No haematological abnormality found after complete follow-up",
]
QUICK = {"belief": "gaussian", "planner": "greedy", "random_state": 0}
A4_WIDTH = 703  # pixels, within margins of 12 mm
BROKEN_WORDS = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/\\b[A-Za-z]+(?![A-Za-z\\d])/g)) {
            const range = document.createRange();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""
TEXT_OUTSIDE = """svgs => svgs.flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    return [...svg.querySelectorAll("text")].filter(text => {
        const box = text.getBoundingClientRect();
        return box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom;
    }).map(text => text.textContent);
})"""


def draw(labels, seed, n=300):
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % len(labels)
    shifts = 3 * (truth[:, None] >> np.arange(3) & 1)
    X = pd.DataFrame(rng.normal(size=(n, 3)) + shifts, columns=["ferritin", "haptoglobin", "ldh"])
    return X.assign(sex=rng.choice(["F", "M"], n)), pd.Series(labels, name="disease")[truth]


def written(folder, labels):
    """A model, and two sites whose files have the same name."""
    Cascade(error_cost=100, **QUICK).fit(*draw(labels, 0)).save(folder / "anaemia.workup")
    for seed, site in enumerate(["north", "south"], 1):
        X, y = draw(labels, seed)
        (folder / site).mkdir()
        X.assign(disease=y.to_numpy()).to_csv(folder / site / "cases.csv", index=False)
    return folder


def flowchart(folder, **more):
    cases, path = CasesFile(folder / "north" / "cases.csv", "disease"), folder / "chart.html"
    export_flowchart(folder / "anaemia.workup", cases, path, None, 15, Compute(), **more)
    return path


def words(text):
    return text.replace("_", " ").split()


def has_whole(texts, label):
    return f" {' '.join(words(label))} " in f" {' '.join(words(' '.join(texts)))} "


@pytest.fixture
def printed(browser):
    page = browser.new_page(viewport={"width": A4_WIDTH, "height": 1030})
    page.emulate_media(media="print")

    def show(path):
        page.goto(path.as_uri())
        return page

    yield show
    page.close()


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return written(tmp_path_factory.mktemp("binary"), [0, 1])


@pytest.mark.parametrize("healthy", [None, LABELS[-1]])
def test_a_report_has_every_long_label_whole_and_breaks_no_word(printed, tmp_path, healthy):
    model = Cascade(error_cost=100, refer_cost=40, **QUICK).fit(*draw(LABELS, 0))
    result = validate(model, *draw(LABELS, 1), healthy=healthy, fixed_panel=False)
    write_report(result, tmp_path / "r.html")
    page = printed(tmp_path / "r.html")
    parts = [page.locator("header").all_inner_texts()]
    for heading in ("Can the probabilities be trusted?", "Sensitivity and specificity"):
        section = page.locator("section", has=page.get_by_role("heading", name=heading))
        parts.append(section.locator("svg text").all_text_contents())
        parts += [[table] for table in section.locator("table").all_inner_texts()]
    parts.append(page.locator("section", has_text="The cohort").locator("th").all_inner_texts())
    assert [label for label in LABELS for part in parts if not has_whole(part, label)] == []
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.eval_on_selector_all("svg", TEXT_OUTSIDE) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_WIDTH


def test_a_flowchart_has_every_long_label_whole_on_one_page(printed, tmp_path):
    page = printed(flowchart(written(tmp_path, LABELS)))
    lines = page.locator(".verdict text").all_text_contents()
    assert [label for label in LABELS if not has_whole(lines, label)] == []
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1


def test_a_flowchart_names_its_site_model_and_condition_and_shows_its_note(printed, binary):
    page = printed(flowchart(binary, note="These patients are simulated."))
    top = " ".join(page.locator("header").inner_text().split())
    for part in ("north/cases.csv", "anaemia.workup", "disease, which is 0 or 1", "simulated"):
        assert part in top
    endings = set(page.locator(".verdict text").all_text_contents())
    assert endings == {"Diagnose disease = 0", "Diagnose disease = 1"}


@pytest.mark.slow
def test_two_validations_have_their_own_headings_and_one_row_for_all_tests(printed, binary):
    for site in ("north", "south"):
        files = binary / "anaemia.workup", binary / site / "cases.csv"
        with pytest.raises(SystemExit, match="0"):
            main(["validate", *map(str, files), "--target=disease", f"--report={binary}/r.html"])
        page = printed(binary / "r.html")
        assert f"anaemia.workup work on the cases in {site}/cases.csv" in page.inner_text("h1")
        assert "disease, which is 0 or 1" in " ".join(page.inner_text("header").split())
    assert page.get_by_role("rowheader", name="disease = 1").count() > 0
    assert page.get_by_role("rowheader", name="All tests").count() == 2  # itself, and the change
    assert "doctors" not in page.inner_text("main")


@pytest.mark.slow
def test_in_python_the_heading_says_what_is_known(printed, tmp_path):
    model, (X, y) = Cascade(max_cost=1, **QUICK).fit(*draw([0, 1], 0)), draw([0, 1], 1)
    for labels, condition, name in ((y, "disease", "disease = 1"), (y.to_numpy(), "0", "class 1")):
        write_report(validate(model, X, labels, fixed_panel=False), tmp_path / "r.html")
        page = printed(tmp_path / "r.html")
        cases, estimator, about = page.locator(".inputs dd").all_inner_texts()
        assert (cases, estimator, about.strip()[: len(condition)]) == (
            "300 cases",
            "Cascade",
            condition,
        )
        assert page.get_by_role("rowheader", name=name).count() > 0
