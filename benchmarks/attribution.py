"""How many bursts that name no sender get one from their exchange, and how many a wrong one."""

import argparse

import pandas as pd
import scenes  # noqa: F401 - It puts the tests' helpers on the path.

from exchanges import score
from rffi.simulate import BusyAir, Fleet

REACHES_M = (7, 15, 25)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--floors", type=int, default=20, help="plans, of 0.1 s each")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    fleet, places = Fleet(12, options.seed), range(options.floors)
    counts = {
        f"reach {reach_m} m": sum(score(BusyAir(fleet, place=n, reach_m=reach_m)) for n in places)
        for reach_m in REACHES_M
    }
    print(pd.DataFrame(counts).to_string())


if __name__ == "__main__":
    main()
