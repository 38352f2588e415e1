"""The paper's Figure 6: t-SNE of ten devices, before and after the Kalman filter."""

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from rffi.evaluation.result import Result
from rffi.kalman import filter_published
from rffi.parallel import run_each

DEVICES = 10
FRAMES_PER_DEVICE = 200
_ITERATIONS = 500


def embed(result: Result, filtered_too: bool, jobs: int) -> tuple[dict[str, NDArray], NDArray]:
    """Points by title, and their labels."""
    seed, features = result.provenance.seed, result.fingerprints
    rng = np.random.default_rng(seed)
    labels = result.trial.dataset.table["label"].loc[features.index]
    chosen = labels.isin(rng.permutation(list(labels.unique()))[:DEVICES])
    features, labels = features[chosen], labels[chosen]
    versions = {"Unfiltered": features}
    if filtered_too:
        versions["After the published Kalman filter"] = filter_published(features, labels)
    shown = labels.sample(frac=1, random_state=rng).groupby(labels).head(FRAMES_PER_DEVICE)

    def project(title: str) -> NDArray:
        values = versions[title].loc[shown.index].dropna(axis=1, how="all")
        values = np.nan_to_num(StandardScaler().fit_transform(values))
        perplexity = min(30, (len(values) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, max_iter=_ITERATIONS, angle=0.8, random_state=seed)
        with threadpool_limits(1, "openmp"):  # on a busy machine its threads only spin
            return tsne.fit_transform(values)

    points = run_each(project, list(versions), jobs, "t-SNE")
    return dict(zip(versions, points, strict=True)), shown.to_numpy()
