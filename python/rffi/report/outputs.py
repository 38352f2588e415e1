"""A study's files: JSON, the page, and the figures one by one."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation.result import Result
from rffi.evaluation.study import Study
from rffi.files import FileKind, check_output, write_output
from rffi.report.record import to_json
from rffi.words import printable

_CREATOR = "gr-rffi report"
_FIGURES = (
    "transfer",
    "strangers-and-impostors",
    "accuracy-against-snr",
    "accuracy-against-frames-enrolled",
    "reliability",
    "confusion",
    "accuracy-per-device",
    "cfo-per-device",
    "importances",
    "correlations",
    "t-sne",
    "one-frame",
)


class _FigureFile(FileKind):
    def describes(self, path: Path) -> bool:
        """A PDF file names its creator near its end."""
        return super().describes(path) and _CREATOR.encode() in path.read_bytes()


_RESULTS = FileKind("a file of results", rb'\{\s*"format_version": \d+,.*"simulated":.*"results":')
_REPORT = FileKind("a report", rb"<!DOCTYPE html>.*<style>\nbody \{ font: 16px/1.5 system-ui")
_FIGURE = _FigureFile("a figure of a report", rb"%PDF|<\?xml")


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    report: Path | None = None
    figures: Path | None = None
    """A folder."""
    figure_format: str = "pdf"

    @property
    def has_figures(self) -> bool:
        return bool(self.report or self.figures)

    def check(self) -> None:
        """Refuse now what could not be written after the work."""
        files = [(self.json, _RESULTS), (self.report, _REPORT)]
        files += [(self._figure_path(name), _FIGURE) for name in _FIGURES]
        named = [path.resolve() for path, _ in files if path]
        for path, kind in files:
            if path and (
                named.count(path.resolve()) > 1 or any(path.resolve() in p.parents for p in named)
            ):
                raise RffiError(f"{path}: named for two outputs")
            if path:
                check_output(path, kind)

    def write(self, study: Study, example: Dataset | None = None, jobs: int = -1) -> None:
        """`example` starts with the frame whose waveform is shown."""
        if self.json:
            write_output(self.json, _RESULTS, to_json(study).encode())
        if self.has_figures:
            self._write_with_figures(study, example, jobs)

    def _write_with_figures(self, study: Study, example: Dataset | None, jobs: int) -> None:
        from matplotlib.figure import Figure

        from rffi.report.canvas import rendered
        from rffi.report.page import anchor, to_html
        from rffi.report.sections import sections_of

        sections = sections_of(study, example, jobs)
        if self.report:
            write_output(self.report, _REPORT, to_html(study, sections).encode())
        about = "Subject" if self.figure_format == "pdf" else "Description"
        metadata = {"Creator": _CREATOR, about: printable(str(study.results[0].provenance))}
        for title, parts in sections.items():
            for figure in (part for part in parts if isinstance(part, Figure)):
                if path := self._figure_path(anchor(title)):
                    write_output(path, _FIGURE, rendered(figure, self.figure_format, metadata))

    def _figure_path(self, name: str) -> Path | None:
        return self.figures and self.figures / f"{name}.{self.figure_format}"


def save_result(result: Result, path: str | PathLike[str]) -> None:
    """As the command's `--report` if the name ends in `.html`, and else as its `--json`."""
    path = Path(path)
    outputs = Outputs(report=path) if path.suffix.lower() == ".html" else Outputs(json=path)
    outputs.check()
    outputs.write(Study([result]))
