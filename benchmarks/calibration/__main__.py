"""Simulate from known coefficients, refit, and score the stated uncertainty.

    python -m benchmarks.calibration                 list the studies
    python -m benchmarks.calibration all             run them all
    python -m benchmarks.calibration lolog ergm-cd   run a family's file, and one study

The exit status is 1 if coverage is outside 92 to 98% in a study where it is expected.
"""

import argparse
import math
import pkgutil
from importlib import import_module
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from . import studies, trials
from .scores import Scores, table
from .study import Study


def families() -> dict[str, dict[str, Study]]:
    """Every file in ``studies`` has a dict named ``STUDIES``."""
    names = [module.name for module in pkgutil.iter_modules(studies.__path__)]
    return {name: import_module(f"{studies.__name__}.{name}").STUDIES for name in names}


def run(study: Study, replicates: int, kept: Path | None) -> Scores:
    batches = [pd.read_csv(kept)] if kept and kept.exists() else []
    done = batches[0]["replicate"].nunique() if batches else 0
    for number in range(done // trials.BATCH, math.ceil(replicates / trials.BATCH)):
        batches.append(trials.batch(study, number))
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            pd.concat(batches).to_csv(kept, index=False)
    return Scores(pd.concat(batches, ignore_index=True))


def main() -> int:
    by_family = families()
    every = {name: study for family in by_family.values() for name, study in family.items()}
    choices = {name: {name: study} for name, study in every.items()} | by_family | {"all": every}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="studies, families, or all")
    parser.add_argument("--replicates", type=int, help=f"rounded up to a multiple of {trials.BATCH}")
    parser.add_argument("--keep", type=Path, help="a folder for each fit's figures; a later run adds to them")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in choices]:
        parser.error(f"there is no {', '.join(unknown)}; choose from {', '.join(choices)}")
    if given.replicates is not None and given.replicates < 1:
        parser.error("--replicates takes a positive number")
    if not given.names:
        for family, members in by_family.items():
            print(family, *(f"  {name:26}{study.about}" for name, study in members.items()), sep="\n")
        return 0
    scores = {}
    for name, study in {name: every[name] for word in given.names for name in choices[word]}.items():
        kept = given.keep and given.keep / f"{name}.csv"
        scores[name] = run(study, given.replicates or study.replicates, kept)
        print(f"{name}: {study.about}\n{scores[name]}\n", flush=True)
    print(table(scores))
    return int(any(found.faults for name, found in scores.items() if every[name].judged))


if __name__ == "__main__":
    with threadpool_limits(1):
        raise SystemExit(main())
