"""How well a temporal model predicts waves: calibration, and precision against recall."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.display.document import Heading, Part, Shown
from tiewise.display.tables import Table
lazy from tiewise.display.plots import predictions
lazy from tiewise.display.plots.canvas import Figure

# Most dyads are unlikely, so the bins are narrow there.
BINS = (0, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1)


@dataclass(frozen=True, repr=False)
class Validation(Shown):
    """Predictions of held-out waves.

    Attributes
    ----------
    dyads
        One row for each observed dyad at risk: ``source``, ``target``, ``wave``, the probability ``p``, whether
        it is ``tied``, and whether it was ``tied_before``, at the last wave that the prediction knew.
    """

    dyads: pd.DataFrame
    recursive: bool

    @property
    def _groups(self) -> dict[str, pd.DataFrame]:
        before = self.dyads["tied_before"]
        groups = {"all": self.dyads, "formation": self.dyads[~before], "persistence": self.dyads[before]}
        return {name: group for name, group in groups.items() if len(group)}

    def to_frame(self) -> pd.DataFrame:
        """For ``all`` dyads, those without an earlier tie (``formation``) and those with one (``persistence``): the
        ties found and ``expected``, ``average_precision`` beside its value by ``chance``, ``auc`` and ``brier``."""
        return pd.DataFrame.from_dict({name: _scores(g) for name, g in self._groups.items()}, orient="index")

    def calibration(self) -> pd.DataFrame:
        """For each bin: its ``dyads``, their mean ``predicted`` probability, and the share ``observed``."""
        bins = pd.cut(
            self.dyads["p"], BINS, include_lowest=True, labels=[f"up to {top:g}" for top in BINS[1:]]
        )
        return self.dyads.groupby(bins, observed=True).agg(
            dyads=("p", "size"), predicted=("p", "mean"), observed=("tied", "mean")
        )

    def precision_recall(self) -> pd.DataFrame:
        """The ``precision`` and ``recall`` of predicting a tie from each ``threshold`` up, for each ``group``."""
        curves = {name: _curve(group) for name, group in self._groups.items()}
        return pd.concat(curves, names=["group"]).reset_index()[["group", "threshold", "precision", "recall"]]

    def parts(self) -> list[Part]:
        waves = ", ".join(map(str, self.dyads["wave"].unique()))
        how = "recursively" if self.recursive else "each from the observed waves before it"
        scores = self.to_frame().rename(columns=lambda name: name.replace("_", " "))
        return [
            Heading(f"Held-out waves {waves}, predicted {how}"),
            Table.of(scores),
            "Calibration:",
            Table.of(self.calibration(), "p"),
        ]

    def plot(self) -> Figure:
        return predictions.plot(self.calibration(), self.precision_recall())


def _curve(group: pd.DataFrame) -> pd.DataFrame:
    """Dyads of equal probability are taken together."""
    counts = group.groupby(group["p"].round(12).rename("threshold"))["tied"].agg(hits="sum", taken="size")[
        ::-1
    ]
    hits, taken = counts["hits"].cumsum(), counts["taken"].cumsum()
    misses = taken - hits
    return pd.DataFrame(
        {"precision": hits / taken, "recall": hits / hits.iloc[-1], "false_alarms": misses / misses.iloc[-1]}
    )


def _scores(group: pd.DataFrame) -> dict[str, float]:
    curve = _curve(group)
    recall, alarms = (np.r_[0, curve[name]] for name in ("recall", "false_alarms"))
    return {
        "dyads": len(group),
        "ties": int(group["tied"].sum()),
        "expected": group["p"].sum(),
        "average_precision": np.diff(recall) @ curve["precision"].to_numpy(),
        "chance": group["tied"].mean(),
        "auc": float(np.trapezoid(recall, alarms)),
        "brier": ((group["p"] - group["tied"]) ** 2).mean(),
    }
