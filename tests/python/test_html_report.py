"""The page of a real diagnosis, in a real browser."""

import json
import re

import chromium
import faulty_runtime
import numpy as np
import pytest

import onnxwhy

pytestmark = pytest.mark.skipif(chromium.EXECUTABLE is None, reason="Chromium is not installed")

MARKUP = "</script><img src=x onerror='window.ran=1'>\"&amp;"
CULPRIT = MARKUP + "\x1b[31m"
CULPRIT_SHOWN = MARKUP + "\\x1b[31m"
DATA = re.compile(r'(?<=<script id="data" type="application/json">).*?(?=</script>)')


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = chromium.Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def report():
    model = faulty_runtime.model(CULPRIT)
    return onnxwhy.check(model, faulty_runtime.INPUT, runtime=faulty_runtime.run)


@pytest.fixture
def page(report):
    return report.to_html()


@pytest.fixture
def show(browser, tmp_path):
    path = tmp_path / "report.html"

    def show(text, **options):
        path.write_text(text, encoding="utf-8")
        browser.open(path, **options)

    yield show
    assert browser.problems == []
    assert browser.requests == [path.as_uri()]


def with_data(page, change):
    data = json.loads(DATA.search(page)[0])
    change(data)
    return DATA.sub(lambda _: json.dumps(data).replace("<", "\\u003c"), page)


def selected_node(browser):
    """The graph and the table must agree on it."""
    [in_graph] = browser.texts("#graph .selected title")
    assert browser.texts("#layers [aria-selected=true] > :nth-child(2)") == [in_graph]
    return in_graph


def listed_nodes(browser):
    return browser.texts("#layers .rows .row > :nth-child(2)")


def test_it_opens_on_the_verdict_and_the_fault(browser, show, page):
    show(page)
    assert browser.texts("#verdict .verdict, #verdict .cause") == ["mismatch", "kernel"]
    assert len(browser.texts("#verdict .fix p")) == 1
    assert selected_node(browser) == CULPRIT_SHOWN
    assert browser.texts("#graph .box title") == ["wave", "double", CULPRIT_SHOWN, "mix", "flip"]

    above_the_band = browser.evaluate("""(() => {
        const edge = document.querySelector("#chart .limit").y1.baseVal.value;
        const dots = document.querySelector("#chart .series.runtime path").getAttribute("d");
        return [...dots.matchAll(/ (\\d+)/g)].map(([, y]) => y < edge);
    })()""")
    assert above_the_band == [False, False, True, False, False]


def test_names_and_source_lines_stay_text(browser, show, page):
    def add_source(data):
        data["findings"][0].update(location=CULPRIT, line=1, first_line=1, lines=[CULPRIT])

    show(with_data(page, add_source))
    assert browser.texts(".location, .line .text, .link") == [CULPRIT_SHOWN] * 3
    assert browser.evaluate("[document.images.length, window.ran ?? 0]") == [0, 0]


def test_the_keyboard_walks_the_chart_the_graph_and_the_table(browser, show, page):
    show(page)
    for control, key, node in [
        ("#chart .plot", "ArrowRight", "mix"),
        ("#chart .plot", "Home", "wave"),
        ("#graph .selected", "ArrowRight", "double"),
        ("#layers .layers", "End", "flip"),
        ("#layers .layers", "ArrowUp", "mix"),
        ("#verdict .link", "Enter", CULPRIT_SHOWN),
    ]:
        browser.focus(control)
        browser.press(key)
        assert selected_node(browser) == node


def test_the_pictures_hold_the_values_of_both_sides(browser, show, page):
    show(page)
    x = faulty_runtime.INPUT.astype("float64")
    b = np.sin(x) + x
    exact, wrong = b / (1 + abs(b)), np.tanh(b)

    def check_readout():
        [index] = browser.texts("#tensors .readout .name")
        at = tuple(json.loads(index))
        expected, actual, _ = map(float, browser.texts("#tensors .readout strong"))
        assert (expected, actual) == pytest.approx((exact[at], wrong[at]), abs=1e-5)
        return at

    worst = check_readout()
    assert abs(wrong - exact)[worst] == pytest.approx(abs(wrong - exact).max(), abs=1e-6)
    browser.focus("#tensors [aria-label=Slice]")
    browser.press("ArrowUp" if worst[1] else "ArrowDown")
    in_other_slice = check_readout()
    assert in_other_slice[1] != worst[1]
    browser.focus("#tensors .panels")
    browser.press("ArrowUp" if in_other_slice[2] else "ArrowDown")
    assert abs(check_readout()[2] - in_other_slice[2]) == 1

    counts = [int(text.split()[0]) for text in browser.texts("#tensors .histogram rect title")]
    assert sum(counts) == x.size


def test_ten_thousand_nodes_can_be_sorted_and_searched(browser, show, page):
    def lengthen(data):
        for i in range(9995):
            links = {"inputs": [f"t{i - 1}"], "outputs": [f"t{i}"]}
            error = "Infinity" if i == 7000 else 0.1
            data["layers"].append(
                {**data["layers"][0], **links, "node": f"n{i}", "runtime_error": error}
            )

    show(with_data(page, lengthen))
    assert browser.evaluate("document.querySelectorAll('*').length") < 1000
    browser.focus("#layers .layers")
    browser.press("End")
    assert selected_node(browser) == "n9994"

    browser.focus("#layers [role=columnheader]:last-child button")
    browser.press("Enter")
    assert listed_nodes(browser)[:2] == ["n7000", CULPRIT_SHOWN]
    browser.focus("#layers [type=search]")
    browser.type("N999")
    assert listed_nodes(browser) == ["n999", "n9990", "n9991", "n9992", "n9993", "n9994"]


def test_the_theme_follows_the_system_until_it_is_switched(browser, show, page):
    def brightness():
        colour = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    show(page, scheme="dark")
    assert brightness() < 50
    browser.focus("#theme")
    browser.press("Enter")
    assert brightness() > 200


def test_a_match_without_layers_or_tensors_still_has_a_page(browser, show):
    page = onnxwhy.check(faulty_runtime.model(), faulty_runtime.INPUT).to_html()
    show(with_data(page, lambda data: data.update(layers=[], tensors=[])))
    assert browser.texts(".verdict, h2") == ["match", "Outputs"]


def test_it_works_in_a_notebook(browser, show, report):
    show(report._repr_html_())
    browser.enter_frame()
    assert browser.texts(".cause") == ["kernel"]
    assert len(browser.texts("canvas")) == 3
    assert selected_node(browser) == CULPRIT_SHOWN
