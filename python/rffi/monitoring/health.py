"""Says when the monitor cannot do its job, once, and again when it can."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trouble:
    span_s: float
    """It is judged on the counters' growth over this long."""
    shows_in: Callable[[Counter[str]], bool]
    begun: str
    """To be formatted with that growth."""
    ended: str
    is_per_channel: bool = False
    """Where channels are visited in turn, each must have been heard for the span."""
    severity: str = ""
    """Of its alert, if it raises one."""


TROUBLES = (
    Trouble(
        30,
        lambda new: not new["frames"],
        "Deaf: samples come, but no frame has named its sender for 30 s. "
        "Check the antenna, the gain and the channel.",
        "Frames are heard again.",
        is_per_channel=True,
        severity="high",
    ),
    Trouble(
        30,
        lambda new: new["flawed"] > new["frames"] / 2,
        "Nearly deaf: {flawed:,} of the last {frames:,} frames were flawed. "
        "Lower the gain, and turn AGC and squelch off.",
        "Most frames are sound again.",
        severity="medium",
    ),
    Trouble(
        30,
        lambda new: new["dropped_samples"] > new["samples"] / 100,
        "Partly deaf: the radio drops samples, which this computer takes too slowly.",
        "The radio drops hardly any samples now.",
        severity="low",
    ),
    Trouble(
        10,
        lambda new: new["addresses"] > 2000,
        "A flood: {addresses:,} new addresses in 10 s. The survey forgets the least heard.",
        "The flood of new addresses has ended.",
    ),
    Trouble(
        60,
        lambda new: new["thinned"] > 0,
        "The air is crowded: {thinned:,} frames of the chattiest senders went "
        "unjudged in a minute.",
        "Every frame of the enrolled addresses is judged again.",
    ),
)


class Health:
    def __init__(self) -> None:
        self._since = {trouble: (0.0, Counter[str]()) for trouble in TROUBLES}
        self.present: dict[Trouble, str] = {}
        """Each with the words in which it was told."""

    def check(self, heard_s: float, counters: Counter[str], turns: int = 1) -> None:
        """`heard_s` is the length of all the signal so far, which the `counters` describe.

        It is shared between `turns` channels, if the radio visits them in turn.
        """
        for trouble, (since_s, earlier) in self._since.items():
            if heard_s - since_s < trouble.span_s * (turns if trouble.is_per_channel else 1):
                continue
            self._since[trouble], new = (heard_s, counters), counters - earlier
            if trouble.shows_in(new) == (trouble in self.present):
                continue
            if self.present.pop(trouble, None):
                _log.info("%s", trouble.ended)
            else:
                self.present[trouble] = trouble.begun.format_map(new)
                if not trouble.severity:  # An alert has its own line.
                    _log.warning("%s", self.present[trouble])
