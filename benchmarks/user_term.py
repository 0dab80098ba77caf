"""How fast a user's own term samples, against the built-in term that it copies.

Both chains make the same moves from the same seed. Run: python benchmarks/user_term.py
"""

import math
import time

import tiewise as tw

PROPOSALS = 3_000_000
REPEATS = 9


@tw.define_term(networks="directed")
def own_mutual(net, i, j):
    return net.has_tie(j, i)


@tw.define_term(networks="undirected")
def own_triangle(net, i, j):
    return net.shared_partners(i, j)


@tw.define_term(networks="undirected")
def own_gwdegree(net, i, j, decay):
    ratio = 1 - math.exp(-decay)
    return ratio ** net.degree(i) + ratio ** net.degree(j)


@tw.define_term(networks="undirected")
def own_gwesp(net, i, j, decay):
    ratio, change = 1 - math.exp(-decay), 0.0
    for shared, k in enumerate(net.shared_neighbours(i, j)):
        change += ratio**shared + ratio ** net.shared_partners(i, k) + ratio ** net.shared_partners(j, k)
    return change


GRADES = "edges + nodematch('Grade')"
CASES = [
    ("faux.dixon.high", "edges", "mutual", "own_mutual", [-4.4, 3.7]),
    ("faux.mesa.high", GRADES, "triangle", "own_triangle", [-6.0, 2.8, 0.2]),
    ("faux.mesa.high", GRADES, "gwdegree(0.5, fixed=TRUE)", "own_gwdegree(0.5)", [-5.2, 2.8, -1.2]),
    ("faux.mesa.high", GRADES, "gwesp(0.25, fixed=TRUE)", "own_gwesp(0.25)", [-6.3, 2.0, 1.4]),
    ("faux.magnolia.high", GRADES, "gwesp(0.25, fixed=TRUE)", "own_gwesp(0.25)", [-8.6, 2.8, 1.8]),
]


def nanoseconds_a_proposal(net, formula, coef):
    started = time.process_time()
    tw.simulate(
        net,
        formula,
        coef,
        100,
        "stats",
        interval=PROPOSALS // 100,
        burnin=1,
        seed=1,
        n_jobs=1,
        progress=False,
    )
    return (time.process_time() - started) / PROPOSALS * 1e9


def main():
    print(f"{'network':20}{'term':28}{'compile s':>10}{'built-in ns':>13}{'own ns':>8}{'ratio':>7}")
    for name, base, ours, own, coef in CASES:
        net = tw.datasets.load(name)
        tw.summary_stats(net, ours)
        started = time.process_time()
        assert math.isclose(*tw.summary_stats(net, f"{ours} + {own}"))
        compiling = time.process_time() - started
        times = [
            [nanoseconds_a_proposal(net, f"{base} + {term}", coef) for term in (ours, own)]
            for _ in range(REPEATS)
        ]
        built_in, users = map(min, zip(*times, strict=True))
        print(f"{name:20}{ours:28}{compiling:10.1f}{built_in:13.0f}{users:8.0f}{users / built_in:7.2f}")


if __name__ == "__main__":
    main()
