"""ai.onnx.ml against ONNX Runtime, on scikit-learn's exports and on single nodes."""

import numpy as np
import pytest
from many_nodes import ML, Nodes, assert_runtime_agrees, run_engine, run_runtime, save_case
from skl2onnx import to_onnx
from sklearn import ensemble, impute, linear_model, pipeline, preprocessing, svm, tree

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4)).astype(np.float32)
TARGET = X @ [1, -2, 0.5, 0] + RNG.normal(size=60)
LABELS = {
    "two": (TARGET > 0).astype(np.int64),
    "three": np.array(["low", "middle", "high"])[np.digitize(TARGET, [-1, 1])],
}
FEW = {"n_estimators": 5, "max_depth": 3, "random_state": 0}

CLASSIFIERS = [
    ensemble.GradientBoostingClassifier(**FEW),
    linear_model.LogisticRegression(),
    svm.LinearSVC(),
    svm.SVC(kernel="poly", coef0=1),
    svm.SVC(),
]
REGRESSORS = [
    ensemble.GradientBoostingRegressor(**FEW),
    pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge()),
    pipeline.make_pipeline(preprocessing.Normalizer(), svm.SVR(kernel="sigmoid")),
    pipeline.make_pipeline(preprocessing.Binarizer(), svm.SVR()),
]
# skl2onnx reads attributes that scikit-learn has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def export(model, folder, x=X, **options):
    return save_case(folder, to_onnx(model, x, **options), {"X": x})


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda model: type(model).__name__)
def test_classifier(model, labels, tmp_path):
    options = {} if isinstance(model, svm.LinearSVC) else {"zipmap": False}
    assert_runtime_agrees(export(model.fit(X, LABELS[labels]), tmp_path, options=options))


@pytest.mark.parametrize("labels", LABELS)
def test_forest_gives_what_scikit_learn_gives(labels, tmp_path):
    # Not against ONNX Runtime: 1.26 gives (-p, p) for two classes, and so the wrong labels.
    model = ensemble.RandomForestClassifier(**FEW).fit(X, LABELS[labels])
    actual, _ = run_engine(export(model, tmp_path, options={"zipmap": False}), "run")
    assert actual["label"].tolist() == model.predict(X).tolist()
    assert actual["probabilities"] == pytest.approx(model.predict_proba(X), abs=1e-6)


@pytest.mark.parametrize("model", REGRESSORS, ids=lambda model: type(model).__name__)
def test_regressor(model, tmp_path):
    assert_runtime_agrees(export(model.fit(X, TARGET), tmp_path))


def test_missing_values(tmp_path):
    holed = np.where(RNG.random(X.shape) < 0.2, np.float32("nan"), X)
    model = pipeline.make_pipeline(impute.SimpleImputer(), tree.DecisionTreeRegressor(max_depth=4))
    assert_runtime_agrees(export(model.fit(holed, TARGET), tmp_path, holed))


def test_probabilities_by_label(tmp_path):
    export(linear_model.LogisticRegression().fit(X, LABELS["three"]), tmp_path)
    actual, _ = run_engine(tmp_path, "run")
    for row, expected in enumerate(run_runtime(tmp_path)["output_probability"]):
        keys, values = (actual[f"output_probability[{row}][{part}]"] for part in (0, 1))
        assert dict(zip(keys, values, strict=True)) == pytest.approx(expected, abs=1e-6)


def stumps(modes):
    """One tree for each mode, which splits feature 0 at 1."""
    count = len(modes)
    return {
        "n_targets": 2,
        "nodes_treeids": np.repeat(range(count), 3),
        "nodes_nodeids": [0, 1, 2] * count,
        "nodes_modes": [name for mode in modes for name in (f"BRANCH_{mode}", "LEAF", "LEAF")],
        "nodes_featureids": [0] * 3 * count,
        "nodes_values": [1.0] * 3 * count,
        "nodes_truenodeids": [1, 0, 0] * count,
        "nodes_falsenodeids": [2, 0, 0] * count,
        "nodes_missing_value_tracks_true": [tree % 2 for tree in range(count) for _ in range(3)],
        "target_treeids": np.repeat(range(count), 2),
        "target_nodeids": [1, 2] * count,
        "target_ids": [0, 1] * count,
        "target_weights": RNG.normal(size=2 * count),
    }


def test_single_nodes(tmp_path):
    nodes = Nodes(ML, ml_opset=3)
    edges = np.float32([[0], [1], [2], [np.nan]])
    trees = stumps(["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"])
    for aggregate in ("SUM", "AVERAGE", "MIN", "MAX"):
        attributes = {"aggregate_function": aggregate, "base_values": [0.5, -1.0]}
        nodes.case("TreeEnsembleRegressor", edges, **attributes, **trees)
    for transform in ("SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"):
        nodes.case("TreeEnsembleRegressor", edges, post_transform=transform, **stumps(["LT"]))
    for norm in ("MAX", "L1", "L2"):
        nodes.case("Normalizer", np.vstack([X, 0 * X[0]]), norm=norm)
    supports = {"n_supports": 3, "support_vectors": X[:3].ravel(), "coefficients": [1.0, 0.5, 2.0]}
    radial = {"kernel_type": "RBF", "kernel_params": [0.3, 0.0, 0.0], "rho": [-0.7]}
    nodes.case("SVMRegressor", X, one_class=1, **supports, **radial)
    nodes.case("SVMRegressor", X, kernel_params=[0.0] * 3, coefficients=X[0], rho=[0.5])

    for classes, pairs in [(2, 1), (3, 3)]:
        machines = {
            "classlabels_ints": range(classes),
            "vectors_per_class": [2] * classes,
            "support_vectors": X[: 2 * classes].ravel(),
            "coefficients": RNG.normal(size=2 * classes * (classes - 1)),
            **{name: RNG.normal(size=pairs) for name in ("rho", "prob_a", "prob_b")},
        }
        nodes.case("SVMClassifier", X, outputs=(0, 1), **(radial | machines))

    words, numbers = np.array([["b", "?"], ["a", "b"]], object), np.int64([[7, 2], [2, 5]])
    for x in (words, numbers):
        nodes.case("CategoryMapper", x, cats_strings=["a", "b"], cats_int64s=[2, 7])
    nodes.case("OneHotEncoder", words, cats_strings=["a", "b"])
    nodes.case("OneHotEncoder", np.float32([2.5, 7, 1]), cats_int64s=[2, 7])
    nodes.case("LabelEncoder", edges, keys_floats=[2.0, 0.0], values_strings=["two", "zero"])
    nodes.case("LabelEncoder", numbers, keys_int64s=[2], values_floats=[0.5], default_float=9.0)
    nodes.case("Imputer", numbers, imputed_value_int64s=[-1, -2], replaced_value_int64=2)
    nodes.case("ArrayFeatureExtractor", X[0], np.int64([3, 0]))
    nodes.case("FeatureVectorizer", X, X[:, :1], inputdimensions=[3, 2])
    assert_runtime_agrees(nodes.save(tmp_path))
