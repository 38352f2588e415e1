"""A random forest that is never whole.

With 123 devices and 100,000 frames the paper's 128 trees take 4 GB, since every node stores a
value for every class. Trees are independent, so a few are grown, asked and thrown away at a time.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier

from rffi.parallel import run_each

_TREES_AT_ONCE = 4


def vote(
    forest: RandomForestClassifier,
    training: ArrayLike,
    codes: NDArray[np.intp],
    test: ArrayLike,
    jobs: int,
    label: str | None = None,
) -> tuple[NDArray, NDArray[np.float64]]:
    """Each tree's class (test rows, trees) and `feature_importances_`, were the forest fitted.

    The classes are 0, 1, 2... The result depends on the forest's seed, and not on `jobs`.
    """
    # scikit-learn would otherwise convert these for every few trees.
    known, asked = (np.ascontiguousarray(x, np.float32) for x in (training, test))
    code_type = np.min_scalar_type(codes.max())
    seeds = np.random.SeedSequence(forest.random_state).generate_state(
        forest.n_estimators // _TREES_AT_ONCE
    )

    def grow_and_ask(seed: int) -> tuple[list[NDArray], NDArray]:
        few = clone(forest).set_params(n_estimators=_TREES_AT_ONCE, random_state=seed, n_jobs=1)
        trees = [tree.tree_ for tree in few.fit(known, codes).estimators_]
        leaves = [tree.value[:, 0].argmax(axis=1).astype(code_type) for tree in trees]
        votes = [leaf[tree.apply(asked)] for leaf, tree in zip(leaves, trees, strict=True)]
        return votes, few.feature_importances_

    votes, importances = zip(*run_each(grow_and_ask, seeds.tolist(), jobs, label), strict=True)
    return np.concatenate(votes).T, np.mean(importances, axis=0)


def vote_shares(votes: NDArray, classes: int) -> NDArray[np.float64]:
    """(rows, classes), from the votes (rows, voters)."""
    cells = np.arange(len(votes))[:, None] * classes + votes
    counts = np.bincount(cells.ravel(), minlength=len(votes) * classes)
    return counts.reshape(-1, classes) / votes.shape[1]
