"""The engine behind every command that alerts: a policy, with the fingerprint as its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rffi.address import is_address
from rffi.dataset.columns import FROM_EXCHANGE
from rffi.dataset.roster import RosterEntry
from rffi.identification.accusations import Burden, SequentialTest
from rffi.identification.judge import Judge, Judged
from rffi.identification.profiles import addresses_and_labels
from rffi.models.model import Model
from rffi.monitoring.describing import spoofing_alert
from rffi.monitoring.frames import ACTING, ANNOUNCING, ORDINARY, watched_frames
from rffi.monitoring.incidents import REPEAT_AFTER_S, Incidents
from rffi.monitoring.learnt import Learnt, learnt_by, resume
from rffi.monitoring.messages import Alert, Notice
from rffi.monitoring.notices import Notices
from rffi.monitoring.policy import Policy
from rffi.monitoring.recorder import Recorder
from rffi.monitoring.twins import Twins
from rffi.monitoring.unverifiable import Unverifiable
from rffi.ssid import UNLISTED, ssid_text
from rffi.words import some

BURDENS = {
    ORDINARY: Burden(frames=5, odds=400),
    ANNOUNCING: Burden(frames=5, odds=400),
    ACTING: Burden(frames=3, odds=200, is_rare=True),
}


class Guard:
    """Of one judge's frames. The results do not depend on how they are cut into batches.

    An attack that goes on is told again every `repeat_s`. The `recorder` sees every alert, told
    or not. `receiver` names the sensor where the frames do not.
    """

    def __init__(
        self,
        model: Model,
        judge: Judge,
        roster: Sequence[RosterEntry] = (),
        repeat_s: float = REPEAT_AFTER_S,
        recorder: Recorder | None = None,
        receiver: str = "",
        learnt: Learnt | None = None,
    ) -> None:
        partners = ((entry.address, ssid) for entry in roster for ssid in entry.ssids)
        self.policy = Policy(model, partners)
        self.incidents = Incidents(model.gallery.comparer, repeat_s)
        if learnt:
            resume(learnt, model.gallery, judge.tracker, self.policy, self.incidents)
        self._judge, self._test = judge, SequentialTest(judge, BURDENS)
        self._enrolled = set(model.addresses)
        self._notices, self._twins = Notices(judge), Twins(judge, self.policy)
        self._unverifiable = Unverifiable(self.policy)
        named = {entry.address: entry.name for entry in roster if entry.name}
        self._names = {label: label for label in model.labels if not is_address(label)} | {
            label: named[address]
            for address, label in addresses_and_labels(model.profiles)
            if address in named
        }
        self._recorder, self._receiver = recorder, receiver
        if recorder:
            recorder.list_radios(self.policy, self._names)

    def learnt(self) -> Learnt:
        judge = self._judge
        return learnt_by(judge.referee.gallery, judge.tracker, self.policy, self.incidents)

    def coverage(self) -> Iterator[Notice]:
        """What is guarded, and what cannot be yet."""
        for ssid, owners in self.policy.owners.items():
            text = f'guarding the SSID "{ssid_text(ssid)}", which {some(list(owners))} may announce'
            yield Notice("guarding", text)
        if unknown := sorted(self.policy.unknown.difference(*self.policy.owners.values())):
            text = (
                f"the model knows no SSID of {some(unknown)}; any that they announce is guarded "
                "only once their fingerprint has proved it"
            )
            yield Notice("unguarded", text)

    def subjects(self, rows: Mapping[str, NDArray]) -> NDArray[np.object_]:
        """What each frame could misuse: an enrolled address, a guarded SSID, or else None."""
        addresses = rows["mac_address"]
        is_enrolled = np.fromiter(map(self._enrolled.__contains__, addresses.tolist()), bool)
        subjects = np.where(is_enrolled & (rows["label_source"] != FROM_EXCHANGE), addresses, None)
        others = np.flatnonzero(~is_enrolled & (rows["security"] != ""))
        cells = zip(rows["ssid"][others].tolist(), rows["security"][others].tolist(), strict=True)
        subjects[others] = [self._network_subject(*each) for each in cells]
        return subjects

    def _network_subject(self, ssids: str, security: str) -> bytes | None:
        if offences := self.policy.offences("", ssids, security):
            return offences[0].guarded
        # It may be guarded by the time that the frame is judged, or be past the receiver's list.
        return b"" if self.policy.unknown or security.endswith(UNLISTED) else None

    def take(self, judged: Judged, rows: Mapping[str, NDArray]) -> Iterator[Alert | Notice]:
        """`rows` are the columns, `preamble` too, in which the frames have their `position`."""
        frames = watched_frames(judged.singles, rows)
        yield from self._notices.take(frames)
        # A label that was only inferred accuses nobody.
        frames = frames[frames["label_source"] != FROM_EXCHANGE]
        accusations = self._test.hear(frames, judged.known)
        said = [
            *(spoofing_alert(self._judge, each, judged.known) for each in accusations),
            *self._twins.take(frames, judged.known),
            *self._unverifiable.take(frames),
        ]
        notices = [each for each in said if isinstance(each, Notice)]
        if self._recorder:
            if notices:  # of further SSIDs
                self._recorder.list_radios(self.policy, self._names)
            self._recorder.take_frames(frames)
        yield from notices
        alerts = (each for each in said if isinstance(each, Alert))
        for alert in sorted(alerts, key=lambda alert: alert.number):
            name, receiver = self._names.get(alert.label, ""), alert.receiver or self._receiver
            folded, is_news = self.incidents.fold(replace(alert, name=name, receiver=receiver))
            if self._recorder:
                self._recorder.take_alert(folded, is_news)
            if is_news:
                yield folded
