"""Time the change statistic of every term: python benchmarks/terms.py [--nodes N] [--degree D].

Each figure is CPU nanoseconds for one dyad, the best of three runs over a list that is half ties and half random
dyads, as a sampler's is. Nothing is folded, so dyad-independent terms cost less than this in a model.
Past 1,024 nodes only hubs have bit rows.
"""

import argparse
import dataclasses
import time
import warnings

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.model.dyads import random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.terms.base import TERMS, Kind
from tiewise.terms.reading import as_formula

DYADS = 20_000
REQUIRED = {
    "d": "1:2",
    "k": "2",
    "from": "2",
    "cutoff": "1",
    "x": "'near'",
    "mat": "diag(4)",
    "coord": "c('x', 'z')",
}
SPECIAL = {
    "absdiffcat": "'group'",
    "altkstar": "2, fixed=TRUE",
    "b1twostar": "'group'",
    "b2twostar": "'group'",
    "coincidence": "levels=1:10",
    "cycle": "4",
    **dict.fromkeys(["sender", "receiver", "sociality", "b1sociality", "b2sociality"], "nodes=1:10"),
}
VARIANTS = [
    *(f"gw{pairs}(0.5, fixed=TRUE, type='{kind}')" for pairs in ("esp", "dsp") for kind in ("OSP", "RTP")),
    "b1nodematch('group', alpha=0.5)",
    "cycle(5)",
    "degree(1:2, by='group', homophily=TRUE)",
    "distance(c('x', 'z'), sphere=TRUE)",
    "mutual(same='group')",
    "triangle('group', diff=TRUE)",
]


def network(kind: Kind, n: int, degree: int, rng: np.random.Generator) -> tw.Network:
    """Ties mostly join nodes that are close on a ring, which gives triangles and mutual pairs."""
    first = n // 2 if kind == Kind.BIPARTITE else 0
    size, count = first or n, n * degree // (1 if kind == Kind.DIRECTED else 2)
    tails = rng.integers(size, size=count)
    heads = first + (tails + np.round(rng.laplace(scale=2 * degree, size=count)).astype(int)) % size
    edges = pd.DataFrame({"source": tails, "target": heads})
    nodes = pd.DataFrame(
        {"id": range(n), "group": rng.integers(4, size=n), "x": rng.random(n), "z": rng.random(n)}
    )
    net = tw.Network.from_edges(
        edges, nodes, kind == Kind.DIRECTED, bipartite=first or None, loops="drop", repeated="merge"
    )
    return net.with_covariates(near=np.ones((n, n))) if n <= 5000 else net


def example(term: type) -> str:
    numeric = "quantitative attribute" in term.keywords
    values = REQUIRED | dict.fromkeys(["attr", "attrs"], "'x'" if numeric else "'group'")
    needed = [
        values[name] for name, field in term.arguments().items() if field.default is dataclasses.MISSING
    ]
    arguments = (
        "0.5, fixed=TRUE" if "decay" in term.arguments() else SPECIAL.get(term.name, ", ".join(needed))
    )
    return f"{term.name}({arguments})" if arguments else term.name


def nanoseconds(net: tw.Network, formula: str, dyads: np.ndarray) -> float:
    try:
        evaluator = Evaluator(net, as_formula(formula).blocks(net))
    except tw.TiewiseError:  # the wrong kind of network, or too large a one
        return np.nan
    state, times = evaluator.state(net.ties), []
    for _ in range(3):
        start = time.process_time()
        evaluator.changes(state, dyads)
        times.append(time.process_time() - start)
    return 1e9 * min(times) / len(dyads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--degree", type=int, default=8)
    options, rng = parser.parse_args(), np.random.default_rng(1)
    warnings.simplefilter("ignore", tw.DataWarning)
    formulas = sorted({*VARIANTS, *(example(term) for term in TERMS.values() if term.role == "term")})
    table = {}
    for kind in Kind:
        net = network(kind, options.nodes, options.degree, rng)
        dyads = rng.permutation(
            np.vstack([rng.choice(net.ties, DYADS // 2), random_dyads(net, DYADS // 2, rng)])
        )
        table[str(kind)] = {formula: nanoseconds(net, formula, dyads) for formula in formulas}
    frame = pd.DataFrame(table)
    print(
        frame.loc[frame.max(axis=1).sort_values().index].to_string(na_rep="", float_format="{:,.0f}".format)
    )
    print(f"median: {frame.stack().median():.0f} ns")


if __name__ == "__main__":
    main()
