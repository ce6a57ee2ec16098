"""The parts of the estimators' docstrings that they share, written once."""

_PARTS = {
    "stopping": """max_depth : int, optional
        The depth of the deepest leaf; the root's is 0.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight that two branches of a test must get.
    min_gain : float, default=0.0
        The least gain of a split, whatever the size of its node.
    min_impurity : float, default=0.0
        A node purer than this is a leaf.""",
    "cart": """splitter : {"best", "random"}, default="best"
        Whether every cut of a column is tried, or one drawn at random.
    categorical_split : {"subset", "one_vs_rest"}, default="subset"
        Whether a test on categories sets any group of values against the others, or a single value.
    missing : {"learned", "fractional", "surrogate", "impute", "stop"}, default="learned"
        Where a row goes that lacks the tested value: to the side that scores best, down both branches in
        fractions, where tests on other columns send it, where the mean or most common value goes, or nowhere.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of the rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in each branch. A float is a share of the rows.
    max_leaf_nodes : int, optional
        Grow the best splits first, up to this many leaves.
    min_impurity_decrease : float, default=0.0
        The least gain of a split, times its node's share of the total weight.
    monotonic_cst : array-like or dict, optional
        Per column, or by column name: 1 if the prediction may only rise with it, -1 if only fall, else 0.
        A classifier needs two classes, and its prediction is the probability of the second.""",
    "many_way_missing": """missing : {"fractional", "branch", "impute", "stop"}, default="fractional"
        Where a row goes that lacks the tested value: down every branch in fractions, down a branch of its
        own, where the mean or most common value goes, or nowhere.""",
    "class_weight": """class_weight : dict, list of dict or "balanced", optional
        A multiplier of the weight of each class's rows; a list has a dict per output. ``"balanced"`` is
        inversely proportional to the class's number of rows.""",
    "common": """ccp_alpha : float, default=0.0
        If positive, cost-complexity pruning by impurity at this alpha, applied after `pruning`.
    categorical_features : list of str, list of int or boolean mask, optional
        Columns to read as categories, beside those whose type says so. scikit-learn's "from_dtype"
        is taken, and adds none.
    max_features : int, float or {"sqrt", "log2"}, optional
        How many columns are drawn at random for each node. By default all are tried.
    random_state : int or numpy.random.RandomState, optional
        Seeds the random choices of columns, cuts, folds and validation rows. With None the last two are
        still the same every time.
    n_jobs : int, optional
        The most threads to use. By default, or with -1, every available core, when the work is large enough
        to pay. The tree does not depend on it.
    verbose : int, default=0
        If positive, draw a progress bar on standard error. It needs the ``progress`` extra.""",
    "classes": """classes_ : ndarray, or a list with one per output
        The class labels, sorted.
    n_classes_ : int, or an ndarray with one per output
        How many there are.""",
    "attributes": """tree_ : sapwood.tree.Tree
        The fitted tree.
    pruning_table_ : dict of ndarray
        The subtrees that were compared, if cost-complexity pruning chose alpha.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the weighted gain of all splits.
    n_features_in_, n_outputs_ : int
        How many columns the table and the target had.
    feature_names_in_ : ndarray of str
        The names of the columns, if the table had any.
    is_categorical_ : ndarray of bool or None
        Which columns were read as unordered categories; None if none was.
    max_features_ : int
        `max_features` as a number of columns.""",
}


def with_shared_docs[Class: type](cls: Class) -> Class:
    """Replace each ``%(name)s`` in a class's docstring by that shared part."""
    if cls.__doc__:
        # Python strips a docstring's indentation, so the parts must lose theirs too.
        cls.__doc__ %= {name: text.replace("\n    ", "\n") for name, text in _PARTS.items()}
    return cls
