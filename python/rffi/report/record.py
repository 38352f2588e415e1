"""A study as JSON."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from rffi.evaluation import paper
from rffi.evaluation.result import Result, verdict_shares
from rffi.evaluation.study import Study
from rffi.model_settings import Settings
from rffi.report import tables
from rffi.words import plain_number

FORMAT_VERSION = 1


def to_json(study: Study) -> str:
    table = study.dataset.table
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "frames": len(table),
        "devices": table["label"].nunique(),
        "simulated": study.is_simulated,
        "seed": study.results[0].provenance.seed,
        "results": [_result(result) for result in study.results],
        "notes": study.notes,
        "rows_left_out": sum(omission.rows for omission in study.dataset.omissions),
        "omissions": [asdict(omission) for omission in study.dataset.omissions],
        **asdict(study.results[0].provenance),
    }
    if study.is_benchmark:
        record["correlations"] = (
            study.results[0].fingerprints.corr().replace(np.nan, None).to_dict()
        )
        record["published_importances"] = tables.published_importances(study)
        record["published_correlations"] = [[*pair, r] for pair, r in paper.CORRELATIONS.items()]
    return json.dumps(record, indent=2) + "\n"


def _result(result: Result) -> dict[str, Any]:
    method = result.method
    return {
        "features": method.features_name,
        "classifier": method.classifier_name,
        "split": result.split,
        "kalman": method.kalman,
        "receiver_corrected": method.is_corrected,
        "frames_per_decision": method.frames,
        "accuracy": result.accuracy,
        "interval": result.interval,
        "published_accuracy": tables.published_accuracy(result),
        "decisions": len(result.decisions),
        "fold_accuracies": result.fold_accuracies,
        "false_rejection": (method.settings or Settings()).false_rejection
        if method.is_model
        else None,
        "verdicts": _plain(result.verdicts),
        "impostors_verdicts": _plain(verdict_shares(result.impostors)),
        "strangers_verdicts": _plain(verdict_shares(result.strangers)),
        "false_alerts": [json.loads(alert.to_json()) for alert in result.alerts],
        "matrix": None if result.matrix is None else _matrix(result.matrix),
        "importances": _plain(result.importances),
        "by_snr": result.by_snr.reset_index().to_dict("records"),
        "by_enrolment": _plain(result.by_enrolment),
        "reliability": result.reliability.to_dict("records"),
        "per_device": result.per_device.to_dict("index"),
        "confused_pairs": result.confused_pairs.to_dict("records"),
        "open_set": result.open_set and asdict(result.open_set),
    }


def _matrix(matrix: pd.DataFrame) -> dict[str, Any]:
    """By training value, then by test value."""
    named = matrix.rename(index=plain_number, columns=plain_number)
    return named.replace(np.nan, None).to_dict("index")


def _plain(values: pd.Series | None) -> dict[str, float] | None:
    return None if values is None else values.dropna().to_dict()
