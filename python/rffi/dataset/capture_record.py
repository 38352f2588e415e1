"""The JSON record that each run leaves in its dataset folder."""

import json
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from rffi.files import whole_file

FORMAT_VERSION = 1


class CaptureRecord:
    def __init__(self, folder: Path) -> None:
        self._started = datetime.now(timezone.utc)
        self.path = folder / f"capture_{self._started:%Y%m%dT%H%M%S.%fZ}.json"

    def write(self, entries: dict[str, Any]) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "started": self._started.isoformat(),
            "updated": datetime.now(timezone.utc).isoformat(),
            **entries,
        }
        replace_json(self.path, record)


def replace_json(path: Path, content: dict[str, Any]) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", "ascii")
