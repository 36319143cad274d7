"""The two ordinal models as scikit-learn classifiers. They run the code that the pipeline runs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from severity_assets.collisions.tables import Kind
from severity_assets.features.encode import collapse
from severity_assets.features.impute import fill_gaps, is_numeric
from severity_assets.features.training import Training
from severity_assets.models.boosting import OrdinalBoosting
from severity_assets.models.learner import Learner, Probabilities, fit_learner
from severity_assets.models.logistic import OrdinalLogistic
from severity_assets.models.parallel import single_threaded


class OrdinalClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Takes a DataFrame or an array. Text, categorical and boolean columns are categories.

    `classes` lists the labels from the mildest to the worst. Without it, the order is that of an
    ordered categorical `y`, or else the labels' sorted order. The order used is `order_`.
    As in all of scikit-learn, `classes_` is sorted, and `predict_proba` follows `classes_`.
    """

    classes: Sequence[Any] | None

    @abstractmethod
    def _learner(self) -> Learner: ...

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """A whole-number weight counts as so many rows. `groups` names each row's collision."""
        table = self._read_table(X, y, reset=True)
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_classification_targets(labels)
        weight = _read_weights(sample_weight, len(table))
        check_consistent_length(table, labels, groups)
        self.classes_, label = np.unique(labels, return_inverse=True)
        self.order_ = _order_labels(self.classes_, self.classes, y)

        used = weight > 0
        kinds = {name: _kind_of(column) for name, column in table.items()}
        patterns, pattern = collapse(_impute(table[used], kinds))
        rank = pd.Index(self.order_).get_indexer(self.classes_)
        keys = {"pattern": pattern, "severity": rank[label[used]]}
        if groups is not None:
            keys["group"] = pd.factorize(np.asarray(groups)[used], use_na_sentinel=False)[0]
        elif (weight % 1).any():
            keys["group"] = np.arange(used.sum())
        bundles, bundle = collapse(pd.DataFrame(keys))
        bundles["n_rows"] = np.bincount(bundle, weight[used])
        training = Training(patterns, kinds, [str(each) for each in self.order_], bundles)
        with single_threaded():
            self.fitted_ = fit_learner(self._learner(), training)
        return self

    def predict_proba(self, X: Any) -> Probabilities:
        check_is_fitted(self)
        kinds = {feature.name: feature.kind for feature in self.fitted_.vocabulary}
        probabilities = self.fitted_.predict(_impute(self._read_table(X), kinds))
        return probabilities[:, pd.Index(self.order_).get_indexer(self.classes_)]

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _read_table(self, X: Any, y: Any = "no_validation", reset: bool = False) -> pd.DataFrame:
        if issparse(X):  # as OneHotEncoder gives it
            X = X.toarray()
        if not isinstance(X, pd.DataFrame) or X.empty:
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        table = pd.DataFrame(X).infer_objects().reset_index(drop=True)
        return table.set_axis([str(position) for position in range(table.shape[1])], axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


class OrdinalLogisticClassifier(OrdinalClassifier):
    """A logistic regression for each step up the classes, whose penalty follows the data."""

    def __init__(self, classes: Sequence[Any] | None = None) -> None:
        self.classes = classes

    def _learner(self) -> Learner:
        return OrdinalLogistic()


class OrdinalBoostingClassifier(OrdinalClassifier):
    """Boosted trees for each step up the classes.

    `rounds`, `learning_rate`, `n_leaves` and `column_share` follow the data where they are None.
    """

    def __init__(
        self,
        classes: Sequence[Any] | None = None,
        *,
        rounds: int | None = None,
        learning_rate: float | None = None,
        n_leaves: int | None = None,
        l2: float = OrdinalBoosting.l2,
        column_share: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.classes = classes
        self.rounds = rounds
        self.learning_rate = learning_rate
        self.n_leaves = n_leaves
        self.l2 = l2
        self.column_share = column_share
        self.random_state = random_state

    def _learner(self) -> Learner:
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31))
        return OrdinalBoosting(
            seed, self.rounds, self.learning_rate, self.n_leaves, self.l2, self.column_share
        )


def _read_weights(sample_weight: ArrayLike | None, n_rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_rows)
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {weight.shape}, and X has {n_rows} rows.")
    if weight.min() < 0 or not weight.any():
        raise ValueError("No sample_weight may be negative, and the weights may not all be zero.")
    return np.asarray(weight)


def _order_labels(found: NDArray[Any], stated: Sequence[Any] | None, y: Any) -> NDArray[Any]:
    """The labels found, from the mildest to the worst."""
    if stated is None:
        dtype = getattr(y, "dtype", None)
        if not (isinstance(dtype, pd.CategoricalDtype) and dtype.ordered):
            return found
        stated = dtype.categories
    order, labels = list(stated), found.tolist()
    if len(set(order)) < len(order):
        raise ValueError(f"classes={order} names a class twice.")
    if unknown := [label for label in labels if label not in order]:
        if not set(labels) <= set(range(len(order))):
            raise ValueError(f"y holds {unknown}, which classes={order} does not name.")
        # cross_val_predict hands over each label's position among the sorted labels.
        order = [sorted(order).index(label) for label in order]
    return found[[labels.index(label) for label in order if label in labels]]


def _kind_of(column: pd.Series) -> Kind:
    if column.dtype.kind in "mM":
        raise ValueError(
            f"Column {column.name} of X, counting from 0, holds dates or times. "
            "Derive numbers or categories from it, such as the hour."
        )
    return "number" if column.dtype.kind in "iuf" else "category"


def _impute(table: pd.DataFrame, kinds: dict[str, Kind]) -> pd.DataFrame:
    columns = {
        name: _to_numbers(column) if is_numeric(kinds[name]) else _to_levels(column)
        for name, column in table.items()
    }
    return fill_gaps(pd.DataFrame(columns), kinds)


def _to_numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column).astype(float)
    if np.isinf(numbers).any():
        raise ValueError(f"Column {column.name} of X, counting from 0, holds infinity.")
    return numbers


def _to_levels(column: pd.Series) -> pd.Series:
    """A gap turns a column of codes into floats, so 3.0 is the level 3."""
    text = column.astype("str").str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    return text.astype("category")
