"""The Matplotlib figures, the notebook display and the Graphviz drawing."""

import base64
import re
import shutil
import subprocess
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.patches import FancyBboxPatch, PathPatch
from samples import AWKWARD_COLUMNS, awkward_model, chain, fitted, mixed_table

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.export.picture.fonts import families_for

pyplot.switch_backend("agg")
pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def assert_legible(figure):
    """No text meets other text, an edge or the border, and no card meets another."""
    axes, renderer = figure.axes[0], figure.canvas.get_renderer()
    words = [text.get_window_extent(renderer).padded(-1) for text in axes.texts]
    cards = [patch.get_window_extent(renderer) for patch in axes.patches if isinstance(patch, FancyBboxPatch)]
    edges = [p.get_path().transformed(axes.transData) for p in axes.patches if isinstance(p, PathPatch)]
    for box, text in zip(words, axes.texts, strict=True):
        assert box.count_overlaps(words) == 1, text
        assert figure.bbox.count_contains(box.corners()) == 4, text
        assert not any(edge.intersects_bbox(box, filled=False) for edge in edges), text
        # A folded node is two cards, one just behind the other.
        touched = [card for card in cards if card.overlaps(box)]
        assert not touched or any(card.count_contains(box.corners()) == 4 for card in touched), text
    assert max(card.count_overlaps(cards) for card in cards) <= 2


@pytest.mark.parametrize("direction", ["down", "right"])
@pytest.mark.parametrize("name", ["id3-branch", "class-weights", "regression"])
def test_no_text_overlaps(name, direction):
    assert_legible(
        fitted(name).plot(max_depth=2 if "id3" in name else 3, direction=direction, title="A title " * 30)
    )


@pytest.mark.parametrize(
    ("table", "model"),
    [
        ("titanic", C45Classifier(max_depth=4)),
        ("adult", CARTClassifier(max_leaf_nodes=30)),
        ("diamonds", CARTRegressor(max_depth=3)),
        ("soybean", CARTClassifier(max_leaf_nodes=14)),
    ],
)
def test_no_text_overlaps_on_real_tables(real, table, model):
    assert_legible(model.fit(*real(table)).plot())


def test_the_figure_grows_with_the_tree():
    small, large = (fitted("cart-learned").plot(max_depth=depth, direction="down") for depth in (1, 3))
    assert (large.get_size_inches() > 1.5 * small.get_size_inches()).all()


def test_a_tree_is_shrunk_to_fit_given_axes():
    figure, axes = pyplot.subplots(figsize=(5, 4), dpi=300)
    assert fitted("cart-learned").plot(max_depth=2, ax=axes) is figure
    figure.canvas.draw()
    assert_legible(figure)


def test_awkward_names_are_drawn_as_they_are():
    figure = awkward_model().plot(title="$a_$")
    figure.canvas.draw()  # "fee_$_net_$" is not valid mathematics, and would raise
    assert {*AWKWARD_COLUMNS, '"a,b"', "o'neil", '""', "$x$", "$1 & $2", "$a_$"} <= set(texts(figure))
    assert not any(text.get_parse_math() for text in figure.axes[0].texts)


def test_chinese_names_find_an_installed_font(textbook):
    if len(families_for(["纹理"])) == len(families_for([])):
        pytest.skip("no Chinese font is installed")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        figure = ID3Classifier().fit(*textbook("watermelon_3.0")).plot()
        figure.canvas.draw()
    assert "纹理" in texts(figure)
    assert_legible(figure)


def test_class_weights_show_the_observed_rate():
    model = CARTClassifier(class_weight="balanced").fit(np.ones((10, 1)), [0] * 9 + [1])
    assert {"50% weighted", "0: 90%, 1: 10%"} <= set(texts(model.plot()))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e7])
@pytest.mark.parametrize("spread", [1, 1e-7])
def test_a_shortened_threshold_moves_no_training_value(scale, spread):
    random = np.random.default_rng(0)
    for _ in range(10):
        low, high = scale * (1 + spread * np.sort(random.random(2)))
        dot = CARTClassifier().fit([[low], [high]], [0, 1]).to_dot()
        shown = re.search(r"≤ ([^<]+)<", dot)[1]
        assert low <= float(shown) < high
        assert len(shown) <= (10 if spread == 1 else 17)


def test_a_long_list_of_categories_is_shortened():
    towns = [f"town {number}" for number in range(40)]
    model = CARTClassifier().fit(pd.DataFrame({"town": towns}), np.arange(40) % 2)
    assert "and 14 more" in texts(model.plot())


def test_the_path_of_a_row_is_picked_out():
    model, row = fitted("cart-fractional", 3), mixed_table(1, seed=3)[0].assign(age=np.nan, town=None)
    figure = model.plot(highlight=row)
    heavy = [
        patch for patch in figure.axes[0].patches if isinstance(patch, FancyBboxPatch) and patch.get_lw() > 1
    ]
    assert len(heavy) == model.decision_path(row).nnz > 4
    assert any(text.endswith("% of the row") for text in texts(figure))
    assert_legible(figure)


def test_a_large_tree_is_drawn_down_to_its_heaviest_parts():
    assert "4,977 leaves below" in texts(chain().plot())
    with pytest.raises(ValueError, match="to_html"):
        chain().plot(max_depth=4000)


def test_several_outputs_get_a_bar_and_a_key_each():
    figure = CARTClassifier().fit([[1], [2]], [["a", "x"], ["b", "y"]]).plot()
    assert {"output 0", "output 1", "(b, y)"} <= set(texts(figure))
    assert_legible(figure)


def test_the_pruning_plot_shows_the_table_and_the_chosen_tree():
    table, score = mixed_table(250, seed=1)
    model = CARTRegressor(pruning="cv").fit(table, score)
    axes = model.plot_pruning().axes[0]
    lines = {line.get_label().partition(":")[0]: line for line in axes.lines}
    assert lines["training"].get_ydata().tolist() == model.pruning_table_["training_error"].tolist()
    assert lines["chosen"].get_xdata().tolist() == [model.get_n_leaves()]
    assert axes.containers[0].has_yerr
    assert axes.get_ylabel() == "mean squared error"


def test_errors_of_very_different_sizes_get_a_logarithmic_axis():
    x = np.arange(300.0)[:, None]
    model = CARTRegressor(pruning="cv").fit(x, 100 * x.ravel())
    axes, errors = model.plot_pruning().axes[0], model.pruning_table_["validation_error"]
    assert axes.get_yscale() == "log"
    assert axes.get_ylim()[0] < errors.min() < errors.max() < axes.get_ylim()[1]
    assert axes.yaxis.get_major_formatter()(2e7) == "20,000,000"


def test_the_pruning_plot_names_the_setting_that_it_needs():
    with pytest.raises(ValueError, match="pruning='cv'"):
        fitted("cart-learned").plot_pruning()


def test_a_tree_draws_itself_in_a_notebook():
    bundle = fitted("cart-learned", 2).tree_._repr_mimebundle_()
    assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")
    assert bundle["text/plain"] == fitted("cart-learned", 2).export_text()
    assert not pyplot.get_fignums()


def drawn_by_graphviz(model):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    done = subprocess.run(["dot", "-Tsvg"], input=model.to_dot().encode(), capture_output=True, check=True)
    assert not done.stderr
    return ElementTree.fromstring(done.stdout)


@pytest.mark.parametrize("name", ["id3-branch", "class-weights", "regression"])
def test_graphviz_draws_every_node(name):
    model = fitted(name, 3)
    assert len(drawn_by_graphviz(model).findall(".//{*}g[@class='node']")) == model.tree_.node_count


def test_graphviz_draws_awkward_names_as_they_are():
    drawn = {text.text for text in drawn_by_graphviz(awkward_model()).findall(".//{*}text")}
    assert {*AWKWARD_COLUMNS, '"a,b"', "o'neil", '""', "<b>", "$1 & $2"} <= drawn
