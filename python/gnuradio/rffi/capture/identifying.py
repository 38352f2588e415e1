"""`--model`: verdicts on the frames as they are captured."""

from pathlib import Path
from typing import TYPE_CHECKING

from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.inputs.base import Input
from rffi.dataset.roster import read_roster
from rffi.words import counted

if TYPE_CHECKING:
    from rffi.models import Model
    from rffi.monitoring.watch import Watch


class Watches:
    """Each of several recordings is judged by itself, into files that bear its name."""

    def __init__(self, options: CaptureOptions) -> None:
        self._options = options
        self._model = _load(options.model) if options.model else None

    def new(self, source: Input) -> "Watch | None":
        if not self._model:
            return None
        from rffi.monitoring.watch import Watch

        options = self._options
        own = f".{Path(source.name).stem}" if len(options.input.paths) > 1 else ""
        return Watch(
            self._model,
            options.frames_per_decision,
            options.output / f"verdicts{own}.csv",
            options.output / f"alerts{own}.jsonl",
            roster=read_roster(options.roster_path) if options.roster_path else (),
        )


def _load(path: Path) -> "Model":
    from rffi.models import load_model  # Only a run with a model waits for pandas.

    return load_model(path)


def verdict_line(counters: dict[str, int]) -> str:
    verdicts = [f"{count:,} {name}" for name, count in counters.items() if name != "alerts"]
    return f"Verdicts: {', '.join(verdicts)}; {counted(counters['alerts'], 'alert')}"
