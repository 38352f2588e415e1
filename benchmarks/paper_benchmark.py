"""`rffi_classify benchmark` with its report, on a simulated fleet of the paper's size."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import CLASSIFY, measure, simulate


def main() -> None:
    with TemporaryDirectory() as scratch:
        data, record, page = (Path(scratch, name) for name in ("data", "r.json", "r.html"))
        simulate(data, devices=123, frames=1000)
        cost = measure(*CLASSIFY, "benchmark", data, "--json", record, "--report", page)
        results = json.loads(record.read_text())["results"]
        measure(*CLASSIFY, data, "--features", "smorffi-v2", "--split", "random", "--json", record)
        results += json.loads(record.read_text())["results"]

    print(f"`benchmark`: {cost.wall_s:.0f} s, {cost.cpu_s:.0f} CPU s, peak {cost.peak_mb:.0f} MB\n")
    print("| Features | Split | Kalman | Simulated | Published, real | Leading features |")
    print("|---|---|---|--:|--:|---|")
    for result in results:
        published, weights = result["published_accuracy"], result["importances"]
        leading = ", ".join(sorted(weights, key=weights.get, reverse=True)[:3])
        print(
            f"| `{result['features']}` | {result['split']} | {result['kalman'] or 'none'} "
            f"| {result['accuracy']:.2%} | {f'{published:.2%}' if published else ''} | {leading} |"
        )


if __name__ == "__main__":
    main()
