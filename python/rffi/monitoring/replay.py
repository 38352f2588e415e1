"""A dataset's verdicts, with the alerts and notices that its frames would have raised live."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from rffi.dataset.dataset import Dataset
from rffi.dataset.roster import RosterEntry
from rffi.identification.judge import Judge, Judged
from rffi.models.model import Model
from rffi.models.offline import Judgement, OnJudged
from rffi.monitoring.frames import columns_of
from rffi.monitoring.guard import Guard
from rffi.monitoring.messages import Alert, Notice, alerts_and_notices


@dataclass(frozen=True)
class Replay(Judgement):
    alerts: list[Alert]
    notices: list[Notice]


def replay(
    model: Model,
    dataset: Dataset,
    frames: int = 1,
    on_judged: OnJudged | None = None,
    roster: Sequence[RosterEntry] = (),
) -> Replay:
    rows, said, guards = columns_of(dataset), list[Alert | Notice](), dict[Judge, Guard]()

    numbers = itertools.count(1)

    def watch(judge: Judge, judged: Judged) -> None:
        if judge not in guards:
            guards.clear()
            guards[judge] = Guard(model, judge, roster)
            guards[judge].incidents.numbers = numbers
        said.extend(guards[judge].take(judged, rows))
        if on_judged:
            on_judged(judge, judged)

    judgement = model.judge(dataset, frames, watch)
    return Replay(judgement.predictions, judgement.rows, *alerts_and_notices(said))
