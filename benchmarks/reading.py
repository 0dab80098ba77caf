"""Time and memory of `read_network` beside `pandas.read_csv`, and igraph if it is installed, on generated edge lists.

Run it with `python benchmarks/reading.py`. Each figure is the best of several fresh processes.
"""

import argparse
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

KINDS = ("integer ids", "with node table", "with weights", "text ids")
MEASURE = """
import sys, time, warnings
import pandas, tiewise
warnings.simplefilter("ignore")
edges, nodes = sys.argv[1], (sys.argv[2:] or [None])[0]
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
memory, start = peak(), time.process_time()
{call}
print(time.process_time() - start, peak() - memory)
"""
CALLS = {
    "pandas": "pandas.read_csv(edges), nodes and pandas.read_csv(nodes)",
    "tiewise": "tiewise.read_network(edges, nodes, directed=True)",
}
# Like tiewise, and unlike pandas alone, this looks each id up and ends with a graph.
IGRAPH = "import igraph; igraph.Graph.DataFrame(pandas.read_csv(edges), use_vids=False)"


def write_files(folder: Path, kind: str, n_edges: int) -> list[Path]:
    """A random directed network with ten ties a node, its rows in random order."""
    rng, n = np.random.default_rng(1), n_edges // 10
    sources, steps = np.divmod(rng.choice(n * (n - 1), n_edges, replace=False), n - 1)
    ids = np.array([f"user{i}" for i in range(n)], object) if kind == "text ids" else np.arange(n)
    edges = pd.DataFrame({"source": ids[sources], "target": ids[(sources + steps + 1) % n]})
    if kind == "with weights":
        edges["weight"] = (1 + rng.random(n_edges)).round(4)
    edges.to_csv(folder / "edges.csv", index=False)
    pd.DataFrame({"id": ids, "age": rng.integers(18, 90, n)}).to_csv(folder / "nodes.csv", index=False)
    return [folder / "edges.csv", folder / "nodes.csv"][: 1 + (kind == "with node table")]


def measure(call: str, files: list[Path], repeats: int) -> tuple[float, float]:
    """CPU seconds, and megabytes added to the process's peak (read from Linux's /proc)."""
    command = [sys.executable, "-c", MEASURE.format(call=call), *files]
    runs = [subprocess.run(command, capture_output=True, check=True).stdout.split() for _ in range(repeats)]
    return min((float(seconds), float(megabytes)) for seconds, megabytes in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, nargs="+", default=[5_000_000])
    parser.add_argument("--kinds", nargs="+", default=KINDS, choices=KINDS)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    print(
        "| File | Edges | pandas (s) | tiewise (s) | Ratio | tiewise (MB) | igraph (s) |\n|---"
        + "|--:" * 6
        + "|"
    )
    for kind in arguments.kinds:
        for n_edges in arguments.edges:
            with tempfile.TemporaryDirectory() as folder:
                files = write_files(Path(folder), kind, n_edges)
                (theirs, _), (ours, memory) = (
                    measure(call, files, arguments.repeats) for call in CALLS.values()
                )
                compared = kind.endswith("ids") and importlib.util.find_spec("igraph")
                peer = f"{measure(IGRAPH, files, 1)[0]:.1f}" if compared else "not run"
            print(
                f"| {kind} | {n_edges:,} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} | {memory:.0f} | {peer} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
