"""How often a model gives `match` to a radio that it does not know, under a name that it does."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.identification.comparison import Heard
from rffi.identification.gallery import Gallery
from rffi.identification.verdicts import VERDICTS, Referee
from rffi.models import Model

_GROUPS = 5


def impostor_verdicts(
    model: Model, senders: NDArray, heard: Heard, doubt: NDArray, seed: int
) -> pd.DataFrame | None:
    """`label`, `claimed` and `verdict` for each set that was heard; None with one radio enrolled.

    A fifth of the radios at a time are taken out of the model, and claim the others at random.
    """
    if len(model.labels) < 2:
        return None
    gallery, rng, parts = model.gallery, np.random.default_rng(seed), []
    group_of_sender = pd.Index(model.labels).get_indexer(senders).clip(0) % _GROUPS
    for group in np.unique(group_of_sender):
        stays = gallery.radio % _GROUPS != group
        others = Gallery(gallery.profiles[stays], gallery.comparer.traits, model.sizes)
        referee = Referee(others, model.settings.false_rejection)
        sets = np.flatnonzero(group_of_sender == group)
        claimed = rng.choice(others.labels, len(sets))
        decided = referee.decide(
            heard.at(sets), referee.claims_of(claimed), others.known, doubt[sets]
        )
        verdicts = np.array(VERDICTS, object)[decided["verdict"]]
        parts.append(
            pd.DataFrame({"label": senders[sets], "claimed": claimed, "verdict": verdicts})
        )
    return pd.concat(parts, ignore_index=True)
