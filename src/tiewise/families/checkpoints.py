"""Run a fitting function under ``checkpoint=``, from where an earlier run of the same call stopped."""

from collections.abc import Callable
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from tiewise.data import storage
from tiewise.data.network import Network
from tiewise.data.paths import FilePath, check_writable
from tiewise.errors import DataError
from tiewise.formula.parser import parse
from tiewise.results.fit import Fit
from tiewise.sampling.checkpoint import Checkpoint, Keeper
from tiewise.sampling.runner import seed_of, seed_sequence

# These say how hard to work. Every other argument that is saved says what the model is.
EFFORT = {
    "init",
    "precision",
    "samplesize",
    "interval",
    "max_iterations",
    "nsim",
    "n_refits",
    "errors",
    "eval_loglik",
    "bridges",
    "bridge_samplesize",
}
UNSAVED = {"seed", "n_jobs", "progress", "checkpoint"}
# Far from the keys that one run spawns.
LATER_ATTEMPT = 1 << 30


def fitted(estimate: Callable[..., Fit], arguments: dict[str, Any]) -> Fit:
    """``arguments`` holds every argument of ``estimate``, by name."""
    path, root = check_writable(arguments["checkpoint"]), seed_sequence(arguments["seed"])
    saved = storage.as_loaded({name: arguments[name] for name in arguments if name not in UNSAVED}, path)
    checkpoint = Checkpoint(estimate.__name__, saved, seed_of(root))
    # One without progress may be left from a call that was refused, and binds nobody.
    if path.exists() and (earlier := read(path)).has_progress:
        changed = _changed(earlier, checkpoint, path)
        if not isinstance(arguments["seed"], Integral):
            checkpoint.seed = earlier.seed
        if not changed and checkpoint.seed == earlier.seed:
            if earlier.fit is not None:
                return earlier.fit
            checkpoint.stages = earlier.stages
        if earlier.reached is not None and ("init" not in changed or arguments["init"] is None):
            checkpoint.reached = arguments["init"] = earlier.reached
        # The same streams would repeat draws that the checkpoint holds already.
        checkpoint.attempts = earlier.attempts + 1
        root = np.random.SeedSequence(checkpoint.seed, spawn_key=[LATER_ATTEMPT + checkpoint.attempts])
    keeper = Keeper(checkpoint, path)
    with keeper.keeping():
        fit = estimate(**{**arguments, "seed": root})
        keeper.note(fit=fit, stages={})
    return fit


def read(path: FilePath) -> Checkpoint:
    found = storage.read(path)
    if not isinstance(found, Checkpoint):
        raise DataError(
            f"{Path(path).name} holds a saved {type(found).__name__}, not a checkpoint. Read it with tw.load, and "
            "give checkpoint= a file of its own."
        )
    return found


def _changed(earlier: Checkpoint, now: Checkpoint, path: Path) -> set[str]:
    """The arguments of effort that differ. Any other difference is refused."""
    changed = [
        name
        for name, value in now.arguments.items()
        if name in earlier.arguments and _digest(name, value) != _digest(name, earlier.arguments[name])
    ]
    causes = [
        _cause(name, earlier.arguments[name], now.arguments[name]) for name in changed if name not in EFFORT
    ]
    if earlier.function != now.function:
        causes = [f"it was written by {earlier.function}(), not {now.function}()"]
    if causes:
        raise DataError(
            f"{path.name} is the checkpoint of another fit: {'; '.join(causes)}. "
            "Give checkpoint= another file, or delete that one."
        )
    return set(changed)


def _digest(name: str, value: Any) -> str:
    return storage.digest(str(parse(value)) if name == "formula" and isinstance(value, str) else value)


def _cause(name: str, then: Any, now: Any) -> str:
    if name != "net":
        return f"its {name}= is {repr(then)[:200]}, not {repr(now)[:200]}"
    if not (isinstance(then, Network) and isinstance(now, Network)):
        return "its networks are others"
    if (then.n_nodes, then.n_edges) != (now.n_nodes, now.n_edges):
        return (
            f"its network has {then.n_nodes:,} nodes and {then.n_edges:,} ties, "
            f"not {now.n_nodes:,} and {now.n_edges:,}"
        )
    same_ties = np.array_equal(then.ties, now.ties) and np.array_equal(then.unobserved, now.unobserved)
    return f"its network has other {'ids, attributes or covariates' if same_ties else 'ties'}"
