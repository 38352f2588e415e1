"""What frames under enrolled addresses and guarded SSIDs amount to: alerts, and notices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rffi.address import is_address
from rffi.identification.accusations import Burden, SequentialTest
from rffi.identification.judge import Judge, Judged
from rffi.identification.profiles import addresses_and_labels
from rffi.models.model import Model
from rffi.monitoring.describing import spoofing_alert
from rffi.monitoring.frames import watched_frames
from rffi.monitoring.incidents import REPEAT_AFTER_S, Incidents
from rffi.monitoring.messages import Alert, Notice
from rffi.monitoring.notices import Notices
from rffi.monitoring.twins import Twins

BURDENS = (Burden(frames=5, odds=1000), Burden(frames=3, odds=200, is_rare=True))
"""For ordinary frames, and for those that act on a station."""


class Guard:
    """Of one judge's frames. The results do not depend on how they are cut into batches.

    `names` are the radios' by address. An attack that goes on is told again every `repeat_s`.
    """

    def __init__(
        self,
        model: Model,
        judge: Judge,
        names: Mapping[str, str] | None = None,
        repeat_s: float = REPEAT_AFTER_S,
    ) -> None:
        self._judge, self._test = judge, SequentialTest(judge, BURDENS)
        self._notices, self._twins = Notices(judge), Twins(judge)
        self._incidents = Incidents(model.gallery.comparer, repeat_s)
        self._names = {label: label for label in model.labels if not is_address(label)}
        for address, label in addresses_and_labels(model.profiles):
            if name := (names or {}).get(address):
                self._names[label] = name

    def take(self, judged: Judged, rows: Mapping[str, NDArray]) -> Iterator[Alert | Notice]:
        """`rows` are the columns, `preamble` too, in which the frames have their `position`."""
        frames = watched_frames(judged.singles, rows)
        yield from self._notices.take(frames)
        kinds = frames["acts_on_station"].astype(np.intp)
        accusations = self._test.hear(frames, kinds, judged.known)
        said: list[Alert | Notice] = [
            spoofing_alert(self._judge, each, judged.known) for each in accusations
        ]
        said += self._twins.take(frames, judged.known)
        yield from (each for each in said if isinstance(each, Notice))
        alerts = (each for each in said if isinstance(each, Alert))
        for alert in sorted(alerts, key=lambda alert: alert.number):
            if news := self._incidents.fold(alert):
                yield replace(news, name=self._names.get(news.label, ""))
