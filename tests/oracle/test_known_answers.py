"""The figures that the textbooks print, from the core and from the reference alike."""

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

import sapwood


@pytest.fixture(params=["core", "reference"])
def library(request):
    return sapwood if request.param == "core" else sapwood.reference


def to_six_places(figures):
    return pytest.approx(figures, abs=5e-7)


def root_test(model):
    return model.tree_.nodes[0].test if hasattr(model.tree_, "nodes") else model.tree_.split.test


@pytest.mark.parametrize(
    ("table", "entropy", "gains"),
    [
        ("watermelon_2.0", 0.997503, [0.108125, 0.142675, 0.140781, 0.380592, 0.289159, 0.006046]),
        ("watermelon_2.0_alpha", 0.997503, [0.251966, 0.171178, 0.144803, 0.423560, 0.288825, 0.005713]),
        ("lihang_loan", 0.970951, [0.083007, 0.323650, 0.419973, 0.362990]),
        ("weather_nominal", 0.940286, [0.246750, 0.029223, 0.151836, 0.048127]),
        ("contact_lenses", 1.326088, [0.039397, 0.039511, 0.377005, 0.548795]),
    ],
)
def test_entropy_and_gains_and_that_id3_takes_the_best(library, textbook, table, entropy, gains):
    X, y = textbook(table)
    assert library.measures.entropy(y) == to_six_places(entropy)
    assert [library.measures.information_gain(X[name], y) for name in X] == to_six_places(gains)
    assert root_test(library.ID3Classifier().fit(X, y)).column == np.argmax(gains)


@pytest.mark.parametrize(
    ("column", "gain", "threshold"), [("密度", 0.262439, 0.3815), ("含糖率", 0.349294, 0.126)]
)
def test_numeric_columns_of_the_watermelons(library, textbook, column, gain, threshold):
    X, y = textbook("watermelon_3.0")
    assert library.measures.entropy(y) == to_six_places(0.997503)
    assert library.measures.information_gain(X[column], y) == to_six_places(gain)
    assert root_test(library.ID3Classifier().fit(X[[column]], y)).threshold == threshold


def test_first_cut_of_li_hangs_regression(library, textbook):
    X, y = textbook("lihang_regression")
    stump = library.CARTRegressor(max_depth=1).fit(X, y)
    assert root_test(stump).threshold == 5.5
    assert stump.predict(X) == to_six_places([5.06] * 5 + [8.176] * 5)
    assert ((stump.predict(X) - y) ** 2).sum() == to_six_places(3.35872)
    left = library.measures.variance(y) - library.measures.variance_reduction(X["x"], y)
    assert len(y) * left == to_six_places(3.35872)


def test_other_measures_of_the_loan_table(library, textbook):
    X, y = textbook("lihang_loan")
    measures, columns = library.measures, [X[name] for name in X]
    assert [measures.gain_ratio(x, y) for x in columns] == to_six_places(
        [0.052372, 0.352447, 0.432538, 0.231854]
    )
    assert [measures.gini_index(x, y) for x in columns] == to_six_places([0.426667, 0.32, 0.266667, 0.284444])
    best = [min(measures.gini_index(x, y, value=value) for value in set(x)) for x in columns]
    assert best == to_six_places([0.44, 0.32, 0.266667, 0.32])


def test_id3_divides_watermelons_with_gaps_into_twelve_leaves(library, textbook):
    model = library.ID3Classifier().fit(*textbook("watermelon_2.0_alpha"))
    leaves = (
        [node for node in model.tree_.nodes if node.is_leaf] if library is sapwood else model.tree_.leaves()
    )
    assert model.get_n_leaves() == len(leaves) == 12
    assert 0 < min(leaf.weight for leaf in leaves) < 1


@pytest.mark.parametrize(("counts", "gain"), [([12, 1, 4, 13], 0.3812), ([7, 1, 4, 6, 5, 7], 0.1362)])
def test_who_goes_to_the_gym(library, counts, gain):
    x, y = np.repeat(["high", "low", "middling"][: len(counts) // 2], 2), ["go", "stay"] * (len(counts) // 2)
    for column, target, weights in [(x, y, counts), (np.repeat(x, counts), np.repeat(y, counts), None)]:
        assert round(library.measures.entropy(target, sample_weight=weights), 4) == 0.9968
        assert round(library.measures.information_gain(column, target, sample_weight=weights), 4) == gain


def test_scores_on_the_social_network_ads(library, textbook):
    X, y = textbook("Social_Network_Ads")
    X, X_test, y, y_test = train_test_split(X[["Age", "EstimatedSalary"]], y, test_size=0.25, random_state=0)
    assert library.CARTClassifier(criterion="entropy", max_depth=3).fit(X, y).score(X_test, y_test) == 0.94
    # Ties move this one by a row or two.
    assert library.CARTClassifier().fit(X, y).score(X_test, y_test) == pytest.approx(0.90, abs=0.0201)
