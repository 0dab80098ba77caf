"""What the commands print and write."""

import json
import math
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from cyclopts import Group, Parameter

from tiewise.cli.inputs import File
from tiewise.data.network import Network
from tiewise.data.paths import check_writable
from tiewise.errors import DataError, NotApplicableError
from tiewise.results.fit import Fit

OUTPUT = Group("Output", sort_key=3)
Json = Annotated[bool, Parameter(group=OUTPUT, help="Print JSON instead of text.")]
_FIT_FACTS = (
    "method",
    "formula",
    "dyad_independent",
    "likelihood",
    "loglik",
    "loglik_se",
    "aic",
    "bic",
    "df",
)


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a fit goes.

    Parameters
    ----------
    report
        Write an HTML report, with diagnostics and goodness of fit, to this file.
    save
        Save the fit and its data to this file, for tiewise show and tiewise.load.
    """

    report: File = None
    save: File = None
    json: Json = False

    def check(self, inputs: Sequence[str], checkpoint: str | None = None) -> None:
        """Refuse now what would fail after a long fit, or would overwrite its data."""
        taken = {os.path.realpath(os.path.expanduser(path)) for path in inputs if os.path.exists(path)}
        for flag, path in (("--checkpoint", checkpoint), ("--save", self.save), ("--report", self.report)):
            if path is None:
                continue
            if (target := str(check_writable(path))) in taken:
                raise DataError(
                    f"{flag} would overwrite {path!r}, which this command also uses. Name another file."
                )
            taken.add(target)

    def deliver(self, fit: Fit, **running: Any) -> None:
        emit(as_json(fit_facts(fit)) if self.json else fit.summary())
        if self.save is not None:
            with _tidy_interrupts():
                fit.save(self.save)
        if self.report is not None:
            fit.report(self.report, seed=fit.seed, **running)


@contextmanager
def _tidy_interrupts() -> Iterator[None]:
    """Let Ctrl-C raise, so that a half-written file is removed."""
    before = signal.getsignal(signal.SIGINT)
    if before is signal.SIG_DFL:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        if before is signal.SIG_DFL:
            signal.signal(signal.SIGINT, before)


def emit(text: object) -> None:
    """Print a result. A reader that has seen enough, such as `head`, stops nothing else."""
    try:
        print(text, flush=True)
    except OSError as error:
        # Python would try the rest of the buffer again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise DataError(f"The output cannot be written: {error.strerror}.") from error


def remark(text: str) -> None:
    with suppress(OSError):
        print(f"tiewise: {text}", file=sys.stderr, flush=True)


def network_facts(net: Network) -> dict[str, Any]:
    facts = {name: getattr(net, name) for name in ("directed", "bipartite", "n_nodes", "n_edges")}
    return facts | {"n_unobserved": len(net.unobserved)}


def fit_facts(fit: Fit) -> dict[str, Any]:
    return {
        "family": fit.process.family,
        **{name: getattr(fit, name) for name in _FIT_FACTS},
        "constraints": fit.process.model.space.label or None,
        "network": network_facts(fit.network),
        "n_obs": fit.n_obs,
        "coefficients": fit.to_frame().rename_axis("name").reset_index().to_dict("records"),
        "cov": fit.cov.to_numpy(),
        "errors": fit.estimate.errors,
        "infinite": fit.infinite,
        "notes": fit.estimate.notes,
        "seed": fit.seed,
        "settings": fit.settings,
        **_unit_effects(fit),
    }


def _unit_effects(fit: Any) -> dict[str, Any]:
    with suppress(AttributeError, NotApplicableError):
        return {"unit_effects": fit.unit_effects.reset_index().to_dict("records")}
    return {}


def as_json(facts: Any) -> str:
    return json.dumps(_plain(facts), indent=2, allow_nan=False, default=str)


def _plain(value: Any) -> Any:
    """Strict JSON has no NaN or infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value
