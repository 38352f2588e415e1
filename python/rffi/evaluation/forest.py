"""A random forest that is never whole.

With 123 devices and 100,000 frames the paper's 128 trees take 4 GB, since every node stores a
value for every class. Trees are independent, so a few are grown, asked and thrown away at a time.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from rffi.parallel import run_each

_TREES_AT_ONCE = 4


def vote(
    forest: Pipeline,
    training: pd.DataFrame,
    labels: NDArray,
    test: pd.DataFrame,
    jobs: int,
    label: str,
) -> tuple[NDArray[np.float64], pd.Series]:
    """`predict_proba` and `feature_importances_` of the unfitted `forest`, were it fitted.

    The result depends on the forest's seed, and not on `jobs`.
    """
    preparation, whole = clone(forest[:-1]), forest[-1]
    prepared = preparation.fit_transform(training)
    # scikit-learn would otherwise convert these, and encode the labels, for every few trees.
    known, asked = (
        np.ascontiguousarray(x, np.float32) for x in (prepared, preparation.transform(test))
    )
    codes = pd.factorize(labels, sort=True)[0]
    seeds = np.random.SeedSequence(whole.random_state).generate_state(
        whole.n_estimators // _TREES_AT_ONCE
    )

    def grow_and_ask(seed: int) -> tuple[NDArray, NDArray]:
        few = clone(whole).set_params(n_estimators=_TREES_AT_ONCE, random_state=seed, n_jobs=1)
        return few.fit(known, codes).predict_proba(asked), few.feature_importances_

    probabilities = np.zeros((len(asked), codes.max() + 1))
    importances = np.zeros(known.shape[1])
    for some_probabilities, some_importances in run_each(grow_and_ask, seeds.tolist(), jobs, label):
        probabilities += some_probabilities
        importances += some_importances
    return probabilities / len(seeds), pd.Series(
        importances / len(seeds), prepared.columns, name="Mean decrease in impurity"
    )
