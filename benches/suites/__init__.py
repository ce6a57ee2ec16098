"""Every suite, by the name that selects it on the command line."""

from benches.suites import breadth, targets
from benches.suites.case import Suite

SUITES = {
    "exact": Suite("CART fit against the exact learners", targets.exact, limit=30),
    "continuous": Suite("CART fit on large continuous tables", targets.continuous, limit=60),
    "approximate": Suite("CART fit against one approximate tree", targets.approximate, limit=10),
    "small": Suite("CART fit on 100 to 1,000 rows", targets.small, limit=10),
    "c45": Suite("C4.5 fit with pruning", targets.c45, limit=60),
    "cv": Suite("Pruning by cross-validation", targets.cross_validated, limit=60),
    "cv-error": Suite(
        "Test error after pruning by cross-validation", targets.cross_validated_error, limit=12
    ),
    "predict": Suite("Predicting 1M rows", targets.predict, limit=10),
    "predict-one": Suite("Predicting one row", targets.predict_one, limit=10),
    "memory": Suite("Peak memory", targets.memory, limit=10),
    "rows": Suite("Ten times the rows", targets.more_rows, limit=10),
    "scaling": Suite(
        "Ten times the columns, classes and category values", targets.more_of_the_rest, limit=10
    ),
    "export": Suite("Exports of a large tree", targets.exports, limit=10),
    "methods": Suite("Estimators, criteria, gaps and pruning", breadth.methods, limit=10),
    "inputs": Suite("Shapes, columns and containers, at depth 8", breadth.inputs, limit=20),
    "serving": Suite("Predicting, saving and loading", breadth.serving, limit=10),
}
