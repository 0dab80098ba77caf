"""Small populations, and each joint statistic straight from its definition."""

import numpy as np
import pandas as pd

import tiewise as tw


def network(z, directed, **columns):
    ties = np.argwhere(z if directed else np.triu(z))
    nodes = pd.DataFrame({"id": [f"u{k}" for k in range(len(z))], **columns})
    edges = pd.DataFrame(nodes["id"].to_numpy()[ties], columns=["source", "target"])
    return tw.Network.from_edges(edges, nodes, directed=directed)


def blocks(n, size, directed=False, **columns):
    """Units without ties, in neighbourhoods of one size."""
    nodes = pd.DataFrame({"id": range(n), "block": np.arange(n) // size, **columns})
    return tw.Network.from_edges(
        pd.DataFrame(columns=["source", "target"], dtype=int), nodes, directed=directed
    )


def definitions(x, y, z, members, v, directed):
    n, half = len(z), 1 if directed else 0.5
    overlap = (members @ members.T > 0) & ~np.eye(n, dtype=bool)
    u, values, found = z * overlap, {"x": x, "y": y}, {}

    def weight(counts):
        return np.exp(0.7) * (1 - (1 - np.exp(-0.7)) ** counts)

    for a, p in values.items():
        found[f"attribute_{a}"], found[f"cov_{a}('v')"] = p.sum(), p @ v
        found[f"attribute_{a}z"] = half * ((p[:, None] + p) * u).sum()
        found[f"spillover_{a}{a}"] = half * p @ u @ p
    found["attribute_xy"], found["spillover_xy"], found["spillover_yc('v')"] = x @ y, x @ u @ y, y @ u @ v
    for mode, among in {"local": members, "alocal": 1 - members}.items():
        found[f"attribute_xy('{mode}')"] = x @ among @ y + y @ among @ x
    alone = ((z + z.T).sum(axis=1) == 0).sum()
    found["isolates"], found["nonisolates"] = alone, n - alone
    found["transitive"] = half * (z * ((z * members) @ (z * members.T) > 0)).sum()
    for mode, e in {"global": z, "local": u, "alocal": z - u}.items():
        own = {"edges(": half * e.sum()}
        if directed:
            own |= {
                "mutual(": (e * e.T).sum() / 2,
                "cov_z_out('v', ": v @ e.sum(1),
                "cov_z_in('v', ": v @ e.sum(0),
            }
            for a, p in values.items():
                own |= {f"outedges_{a}(": p @ e.sum(1), f"inedges_{a}(": p @ e.sum(0)}
        if mode != "alocal":
            own["gwdegree(0.7, "] = weight(e.sum(1)).sum()
            for a, p in values.items():
                own[f"edges_{a}_match("] = half * (e * (p[:, None] == p)).sum()
                for b, q in values.items():
                    own[f"spillover_{a}{b}_scaled("] = p @ (e @ q / e.sum(1).clip(min=1))
            for kind, paths in {"OTP": e @ e, "ITP": e.T @ e.T, "OSP": e @ e.T, "ISP": e.T @ e}.items():
                own[f"gwesp(0.7, type='{kind}', "] = half * (e * weight(paths)).sum()
                own[f"gwdsp(0.7, type='{kind}', "] = half * ((1 - np.eye(n)) * weight(paths)).sum()
        found |= {f"{start}mode='{mode}')": value for start, value in own.items()}
    if directed:
        found["spillover_yx"], found["gwidegree(0.7)"] = y @ u @ x, weight(z.sum(0)).sum()
    return pd.Series(found, dtype=float)
