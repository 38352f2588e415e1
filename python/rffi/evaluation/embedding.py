"""The paper's Figure 6: t-SNE of ten devices, before and after the Kalman filter."""

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

from rffi.evaluation.study import Study
from rffi.kalman import filter_published
from rffi.parallel import run_each

DEVICES = 10
FRAMES_PER_DEVICE = 200


def embed(study: Study, jobs: int) -> tuple[dict[str, NDArray], NDArray]:
    """Points by title, and their addresses. Filtered too, if any result used Kalman."""
    rng = np.random.default_rng(study.seed)
    addresses = study.dataset.table["mac_address"]
    chosen = addresses.isin(rng.permutation(list(addresses.unique()))[:DEVICES])
    features, addresses = study.features[chosen], addresses[chosen]
    versions = {"Unfiltered": features}
    if any(result.method.kalman for result in study.results):
        versions["After the published Kalman filter"] = filter_published(features, addresses)
    shown = addresses.sample(frac=1, random_state=rng).groupby(addresses).head(FRAMES_PER_DEVICE)

    def project(title: str) -> NDArray:
        values = StandardScaler().fit_transform(versions[title].loc[shown.index])
        perplexity = min(30, (len(values) - 1) / 3)
        return TSNE(perplexity=perplexity, random_state=study.seed).fit_transform(values)

    points = run_each(project, list(versions), jobs, "t-SNE")
    return dict(zip(versions, points, strict=True)), shown.to_numpy()
