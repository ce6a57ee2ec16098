"""The web page, in a real headless browser."""

import shutil
from itertools import combinations

import numpy as np
import pytest
from samples import AWKWARD_COLUMNS, awkward_model, chain, fitted

from sapwood import CARTClassifier

playwright = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a model's page. Afterwards, it must have asked for nothing but itself and raised no error."""
    page = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
    file, requests, errors = tmp_path / "tree.html", [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))

    def open_page(model, **options):
        file.write_text(model.to_html(**options), encoding="ascii")
        page.goto(file.as_uri())
        return settled(page)

    yield open_page
    page.close()
    assert requests == [file.as_uri()]
    assert not errors


def settled(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return page


def card(page, node):
    return settled(page).locator(f'[data-node="{node}"] .card')


def cards(page):
    return settled(page).locator(".card").count()


def test_a_node_collapses_and_expands(opened):
    page = opened(fitted("cart-learned", 2))
    assert cards(page) == 7
    page.click('[data-node="1"] .fold')
    assert cards(page) == 5
    assert page.inner_text('[data-node="1"] .fold') == "+2"
    page.click("#collapse")
    assert cards(page) == 3
    page.click("#expand")
    assert cards(page) == 7


@pytest.mark.parametrize("name", ["regression", "class-weights", "cart-learned"])
def test_no_text_is_cut_off_and_no_nodes_overlap(opened, name):
    page = opened(fitted(name, 3))
    overflow = "(all) => all.map((each) => each.scrollWidth - each.clientWidth)"
    assert set(page.locator(".card b, .card small").evaluate_all(overflow)) == {0}
    boxes = [part.bounding_box() for part in page.locator(".card, .label > span").all()]
    assert len(boxes) == 2 * fitted(name, 3).tree_.node_count - 1
    for a, b in combinations(boxes, 2):
        assert any(
            min(a[at] + a[size], b[at] + b[size]) - max(a[at], b[at]) < 0.5
            for at, size in (("x", "width"), ("y", "height"))
        )


def test_dragging_pans_and_the_wheel_zooms_about_the_pointer(opened):
    page = opened(fitted("cart-learned", 2))
    start = card(page, 1).bounding_box()
    page.mouse.move(start["x"] + 10, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(start["x"] + 70, start["y"] + 50, steps=2)
    page.mouse.up()
    moved = card(page, 1).bounding_box()
    assert (moved["x"] - start["x"], moved["y"] - start["y"]) == pytest.approx((60, 40), abs=1)
    assert "selected" not in card(page, 1).get_attribute("class")

    page.mouse.move(moved["x"], moved["y"])
    page.mouse.wheel(0, -200)
    page.wait_for_function("() => camera.zoom > 1")
    zoomed = card(page, 1).bounding_box()
    assert zoomed["width"] > 1.3 * moved["width"]
    assert (zoomed["x"], zoomed["y"]) == pytest.approx((moved["x"], moved["y"]), abs=2)
    page.click("#fit")
    assert card(page, 1).bounding_box() == pytest.approx(start, abs=1)


def test_a_click_shows_a_node_s_conditions_and_figures(opened):
    model = fitted("class-weights", 2)
    page, rule = opened(model), model.rules()[-1]
    card(page, rule.node).click()
    assert page.inner_text("#details h2") == rule.prediction
    assert f"{rule.rows:.0f} rows" in page.inner_text("#details")
    assert "observed" in page.inner_text("#details")
    conditions = page.locator("#details li").all_inner_texts()
    assert len(conditions) == 2
    assert all(f"`-- {condition} " in model.export_text() for condition in conditions)


def test_awkward_names_stay_text(opened):
    page = opened(awkward_model(), title="</title> $x & <i>")
    page.click("#expand")
    assert page.title() == "</title> $x & <i>"
    shown = settled(page).locator(".card b, .label span span").all_inner_texts()
    assert {*AWKWARD_COLUMNS, '"a,b"', "o'neil", "<b>", "<i>", "$1 & $2"} <= set(shown)


def test_five_thousand_nodes_open_folded_and_any_of_them_can_be_reached(opened):
    random = np.random.default_rng(0)
    model = CARTClassifier().fit(random.random((13_000, 5)), random.integers(0, 2, 13_000))
    assert model.tree_.node_count >= 5000
    page = opened(model)
    assert 3 <= cards(page) < 30
    page.click("#expand")
    assert page.evaluate("shown.length") == model.tree_.node_count
    page.mouse.click(500, 500)
    assert 0 < cards(page) < 200  # only those in view exist
    node = int(page.locator(".node:has(.selected)").get_attribute("data-node"))
    assert page.locator("#details li").count() == model.tree_.nodes[node].depth > 0


def test_a_very_deep_tree_opens(opened):
    page = opened(chain())
    page.click("#expand")
    assert page.inner_text("#size") == "5,000 leaves, depth 4999"
    assert page.evaluate("shown.length") == 9999
