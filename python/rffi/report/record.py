"""A study as JSON."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from rffi.evaluation import paper
from rffi.evaluation.result import Result
from rffi.evaluation.study import Study
from rffi.report import tables

FORMAT_VERSION = 1


def to_json(study: Study) -> str:
    table = study.dataset.table
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "frames": len(table),
        "devices": table["mac_address"].nunique(),
        "simulated": study.is_simulated,
        "seed": study.seed,
        "results": [_result(result) for result in study.results],
        "notes": study.notes,
        "rows_left_out": sum(omission.rows for omission in study.dataset.omissions),
        "omissions": [asdict(omission) for omission in study.dataset.omissions],
    }
    if study.is_benchmark:
        record["correlations"] = study.features.corr().replace(np.nan, None).to_dict()
        record["published_importances"] = tables.published_importances(study)
        record["published_correlations"] = [[*pair, r] for pair, r in paper.CORRELATIONS.items()]
    return json.dumps(record, indent=2) + "\n"


def _result(result: Result) -> dict[str, Any]:
    method = result.method
    return {
        "features": method.features,
        "classifier": method.classifier,
        "split": result.split,
        "kalman": method.kalman,
        "frames_per_decision": method.frames,
        "accuracy": result.accuracy,
        "interval": result.interval,
        "published_accuracy": tables.published_accuracy(result),
        "decisions": len(result.decisions),
        "fold_accuracies": result.fold_accuracies,
        "importances": None if result.importances is None else result.importances.to_dict(),
        "per_device": result.per_device.to_dict("index"),
        "confused_pairs": result.confused_pairs.to_dict("records"),
        "open_set": result.open_set and asdict(result.open_set),
    }
