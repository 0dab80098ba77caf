"""What a study's fits show, by coefficient and as one row of the manual's table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

LEAST, MOST = 0.92, 0.98
HEADINGS = [
    "Study",
    "Data sets",
    "Failed",
    "Bias",
    "Coverage, %",
    "LR size, %",
    "MC coef.",
    "MC log-lik.",
    "CPU s",
]
_OPTIONAL = ["failure", "term", "p", "coef_gap", "loglik_gap"]


@dataclass(frozen=True)
class Scores:
    records: pd.DataFrame

    @property
    def rows(self) -> pd.DataFrame:
        return self.records.reindex(columns=self.records.columns.union(_OPTIONAL, sort=False))

    @property
    def replicates(self) -> pd.DataFrame:
        return self.rows.drop_duplicates("replicate")

    @property
    def failures(self) -> pd.Series:
        """By the kind of error and the first clause of its message."""
        return (
            self.replicates["failure"]
            .dropna()
            .astype(str)
            .str.extract(r"(.*?: .*?)(?:[:.] |$)")[0]
            .value_counts()
        )

    def by_term(self) -> pd.DataFrame:
        """``bias`` is in units of the estimates' ``spread``. ``mc`` is the noise over the stated noise."""
        groups = self.rows.groupby("term", sort=False)
        frame = groups[["truth", "coef", "se"]].mean().assign(spread=groups["coef"].std())
        frame["bias"] = (frame["coef"] - frame["truth"]) / frame["spread"]
        frame["mc"] = groups["coef_gap"].agg(_root_mean_square)
        frame = frame.join(groups[[*self.records.filter(like="covers ")]].mean())
        return frame.assign(error=_binomial_error(frame["covers default"], groups.size()))

    @property
    def faults(self) -> list[str]:
        if self.failures.sum() == len(self.replicates):
            return ["every coefficient"]
        coverage = self.by_term()["covers default"]
        return [*coverage.index[~coverage.round(6).between(LEAST, MOST)]]

    def cells(self) -> list[str]:
        """Under all headings but the first."""
        count, failed = len(self.replicates), self.failures.sum()
        if failed == count:
            return [str(count), str(failed), *[""] * (len(HEADINGS) - 3)]
        terms, tests = self.by_term(), self.replicates["p"].dropna() < 0.05
        low, high = 100 * terms["covers default"].agg(["min", "max"])
        ratios = map(_root_mean_square, (self.rows["coef_gap"], self.replicates["loglik_gap"]))
        return [
            str(count),
            str(failed),
            f"{max(terms['bias'], key=abs):+.2f}",
            f"{low:.1f} to {high:.1f} ± {100 * _binomial_error(0.95, count - failed):.1f}",
            f"{100 * tests.mean():.1f} ± {100 * _binomial_error(0.05, len(tests)):.1f}" if len(tests) else "",
            *("" if np.isnan(ratio) else f"{ratio:.2f}" for ratio in ratios),
            f"{self.records['seconds'].sum():.0f}",
        ]

    def __str__(self) -> str:
        lines = [f"{count} failed with {reason}" for reason, count in self.failures.items()]
        if self.failures.sum() < len(self.replicates):
            lines.insert(0, self.by_term().round(3).to_string(na_rep="", index_names=False))
        if self.faults:
            lines.append(f"Coverage is outside {LEAST:.0%} to {MOST:.0%} for {', '.join(self.faults)}.")
        return "\n".join(lines)


def table(scores: dict[str, Scores]) -> str:
    rows = [HEADINGS, *([f"`{name}`", *found.cells()] for name, found in scores.items())]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" + "|--:" * (len(HEADINGS) - 1) + "|", *lines[1:]])


def _root_mean_square(values: pd.Series) -> float:
    return (values**2).mean() ** 0.5


def _binomial_error(share, count):
    return (share * (1 - share) / count) ** 0.5
