"""The classifiers that have a name. `gaussian` is a `Model`, wherever the features allow one."""

from collections.abc import Callable

from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rffi.errors import RffiError
from rffi.identification import GaussianClassifier

_MAKERS: dict[str, Callable[[], BaseEstimator]] = {
    "gaussian": lambda: GaussianClassifier(None),
    "forest": lambda: RandomForestClassifier(128),
    "lda": lambda: make_pipeline(StandardScaler(), LinearDiscriminantAnalysis()),
    "naive-bayes": lambda: make_pipeline(StandardScaler(), GaussianNB()),
    "neighbours": lambda: make_pipeline(StandardScaler(), KNeighborsClassifier()),
}
CLASSIFIER_NAMES = tuple(_MAKERS)


def make_classifier(name: str) -> BaseEstimator:
    """Unfitted. `forest` is the paper's."""
    if name not in _MAKERS:
        raise RffiError(
            f"no classifier is called {name!r}; choose from {', '.join(CLASSIFIER_NAMES)}"
        )
    return _MAKERS[name]()
