"""Each term's definition, counted by brute force from the adjacency matrix. Nothing here uses tiewise.

``DEFINITIONS`` maps a formula to a function of a `Graph`. Formulas use the attributes ``g`` (levels a, b, c, in
both modes), ``x`` and ``z`` (numbers) and the matrices ``w`` (numbers) and ``near`` (0 or 1, symmetric).
"""

from dataclasses import dataclass, replace
from itertools import combinations, permutations, product
from math import acos, comb, cos, dist, exp, log, radians, sin

import networkx as nx
import numpy as np

LEVELS = "abc"


@dataclass(frozen=True)
class Graph:
    y: np.ndarray  # n x n, symmetric unless directed
    directed: bool
    first: int  # how many first-mode nodes there are, or 0
    g: np.ndarray
    x: np.ndarray
    z: np.ndarray
    w: np.ndarray
    near: np.ndarray

    @property
    def nodes(self):
        return range(len(self.y))

    @property
    def pairs(self):
        return list((permutations if self.directed else combinations)(self.nodes, 2))

    @property
    def dyads(self):
        return [(i, j) for i, j in self.pairs if not self.first or i < self.first <= j]

    @property
    def ties(self):
        return [pair for pair in self.pairs if self.y[pair]]

    def at(self, end):
        """The nodes that a prefix such as "b1" or "i" stands for."""
        return {"b1": self.nodes[: self.first], "b2": self.nodes[self.first :]}.get(end, self.nodes)

    def alters(self, node, end=""):
        return np.flatnonzero(self.y[:, node] if end == "i" else self.y[node])

    def degrees(self, end="", levels=LEVELS):
        return [len(self.alters(node, end)) for node in self.at(end) if self.g[node] in levels]

    def within(self, levels=LEVELS):
        return replace(self, y=self.y * (self.g[:, None] == self.g) * np.isin(self.g, list(levels)))

    def partners(self, i, j, kind="OTP"):
        y = self.y
        sides = {
            "OTP": (y[i], y[:, j]),
            "ITP": (y[:, i], y[j]),
            "OSP": (y[i], y[j]),
            "ISP": (y[:, i], y[:, j]),
        }
        return int(np.dot(*sides.get(kind, (y[i] * y[:, i], y[j] * y[:, j]))))


DEFINITIONS = {}


def define(formula, definition):
    assert formula not in DEFINITIONS
    DEFINITIONS[formula] = definition


def over_ties(formula, value):
    define(
        formula,
        lambda G: sum((np.array(value(G, *tie), float) for tie in G.ties), 0 * np.array(value(G, 0, 1))),
    )


def geometric(counts, decay):
    return sum(exp(decay) * (1 - (1 - exp(-decay)) ** count) for count in counts)


def great_circle(G, i, j):
    (a, b), apart = np.radians(G.x[[i, j]]), radians(G.z[i] - G.z[j])
    return 10 * acos(min(1, sin(a) * sin(b) + cos(a) * cos(b) * cos(apart)))


def cell(G, i, j):
    return G.g[i] + G.g[j] if G.directed or G.first else "".join(sorted(G.g[[i, j]]))


def cells(G):
    return [r + c for c in LEVELS for r in LEVELS if G.directed or G.first or r <= c]


def ways(G, i, j):
    return [(i, j)] if G.directed or G.first else [(i, j), (j, i)]


def gaps(G):
    return sorted({abs(a - b) for a in G.x for b in G.x} - {0})


over_ties("edges", lambda G, i, j: 1)
over_ties("density", lambda G, i, j: 1 / len(G.dyads))
define("meandeg", lambda G: G.y.sum(axis=1).mean())
over_ties("edgecov('w')", lambda G, i, j: G.w[i, j])
over_ties("absdiff('x', pow=1.5)", lambda G, i, j: abs(G.x[i] - G.x[j]) ** 1.5)
over_ties("absdiffcat('x', levels=-1)", lambda G, i, j: [abs(G.x[i] - G.x[j]) == gap for gap in gaps(G)[1:]])
over_ties("smalldiff('x', 2)", lambda G, i, j: abs(G.x[i] - G.x[j]) < 2)
over_ties("diff('x', pow=3)", lambda G, i, j: (G.x[i] - G.x[j]) ** 3)
over_ties("diff('x', pow=2)", lambda G, i, j: (G.x[i] - G.x[j]) ** 2)
over_ties("diff('x', 0, 'h-t')", lambda G, i, j: np.sign(G.x[j] - G.x[i]))
over_ties("diff('x', 0, sign.action='abs')", lambda G, i, j: G.x[j] != G.x[i])
over_ties("diff('x', 0, sign.action='negonly')", lambda G, i, j: -1 * (G.x[i] < G.x[j]))
over_ties("diff('x', 0.5, 'h-t', 'posonly')", lambda G, i, j: max(G.x[j] - G.x[i], 0) ** 0.5)
over_ties("distance(c('x', 'z'))", lambda G, i, j: dist((G.x[i], G.z[i]), (G.x[j], G.z[j])))
over_ties(
    "distance(c('x', 'z'), metric=1, log=TRUE, distoff=2)",
    lambda G, i, j: log(2 + abs(G.x[i] - G.x[j]) + abs(G.z[i] - G.z[j])),
)
over_ties("distance(c('x', 'z'), sphere=TRUE, radius=10)", great_circle)
over_ties("nodematch('g', levels=-2)", lambda G, i, j: G.g[i] == G.g[j] != "b")
over_ties("nodematch('g', diff=TRUE)", lambda G, i, j: [G.g[i] == G.g[j] == level for level in LEVELS])
over_ties("nodemix('g')", lambda G, i, j: [cell(G, i, j) == name for name in cells(G)[1:]])
over_ties("mm('g', levels2=TRUE)", lambda G, i, j: [cell(G, i, j) == name for name in cells(G)])
over_ties("mm(g ~ .)", lambda G, i, j: [sum(G.g[a] == level for a, _ in ways(G, i, j)) for level in "bc"])
over_ties(
    "mm(g ~ x > 2, levels=c('c', 'a') ~ 2, levels2=TRUE)",
    lambda G, i, j: [sum(G.g[a] == level and G.x[b] > 2 for a, b in ways(G, i, j)) for level in "ca"],
)
over_ties(
    "attrcov('g', matrix(c(1, 2, 3, 2, 4, 6, 3, 6, 9), 3))",
    lambda G, i, j: (LEVELS.index(G.g[i]) + 1) * (LEVELS.index(G.g[j]) + 1),
)
define("hamming('near')", lambda G: sum(G.y[dyad] != G.near[dyad] for dyad in G.dyads))
define("hamming('near', 'w')", lambda G: sum(G.w[dyad] * (G.y[dyad] != G.near[dyad]) for dyad in G.dyads))


@lambda definition: define("dyadcov('w')", definition)
def _(G):
    if not G.directed:
        return sum(G.w[tie] for tie in G.ties)
    pairs = list(combinations(G.nodes, 2))
    return [
        sum(G.w[i, j] for i, j in pairs if (G.y[i, j], G.y[j, i]) == state)
        for state in [(1, 1), (1, 0), (0, 1)]
    ]


def spread(values):
    return np.ptp(values) if len(values) else 0


def define_attribute_terms(name, ends):
    def degree(G, node):
        return sum(len(G.alters(node, end)) for end in ends(G) if node in G.at(end))

    def alters(G):
        return [[G.alters(node, end) for end in ends(G) if node in G.at(end)] for node in G.nodes]

    define(f"{name}cov(~x^2)", lambda G: sum(G.x[node] ** 2 * degree(G, node) for node in G.nodes))
    define(
        f"{name}factor('g')",
        lambda G: [sum(degree(G, v) for v in G.nodes if G.g[v] == level) for level in "bc"],
    )
    define(f"{name}covrange('z')", lambda G: sum(spread(G.z[side]) for sides in alters(G) for side in sides))
    define(
        f"{name}factordistinct('g', levels=-1)",
        lambda G: sum(len({G.g[k] for side in sides for k in side} - {"a"}) for sides in alters(G)),
    )


define_attribute_terms("node", lambda G: ["o", "i"] if G.directed else [""])
for name, end in {"nodeo": "o", "nodei": "i", "b1": "b1", "b2": "b2"}.items():
    define_attribute_terms(name, lambda G, end=end: [end])
for name, end in {
    "sender": "o",
    "receiver": "i",
    "sociality": "",
    "b1sociality": "b1",
    "b2sociality": "b2",
}.items():
    define(name, lambda G, end=end: G.degrees(end)[1:])
define("sociality('g', levels=-3, nodes=TRUE)", lambda G: G.within("ab").degrees())


def define_degree_terms(end):
    def count(degrees, low, high):
        return sum(low <= degree < high for degree in degrees)

    define(f"{end}degree(c(0, 1, 3))", lambda G: [G.degrees(end).count(d) for d in (0, 1, 3)])
    define(
        f"{end}degree(0:1, by='g', levels=c(3, 1))",
        lambda G: [G.degrees(end, level).count(d) for level in "ca" for d in (0, 1)],
    )
    define(
        f"{end}degree(0:1, 'g', homophily=TRUE, levels=-2)",
        lambda G: [G.within().degrees(end, "ac").count(d) for d in (0, 1)],
    )
    define(f"{end}degrange(0:1, c(3, Inf))", lambda G: [count(G.degrees(end), *r) for r in [(0, 3), (1, 99)]])
    define(f"{end}degrange(2, by='g')", lambda G: [count(G.degrees(end, level), 2, 99) for level in LEVELS])
    define(f"{end}degrange(1, 2, 'g', TRUE)", lambda G: count(G.within().degrees(end), 1, 2))
    define(f"{end or 'k'}star(1:3)", lambda G: [sum(comb(d, k) for d in G.degrees(end)) for k in (1, 2, 3)])
    define(f"{end or 'k'}star(2, 'g', -3)", lambda G: sum(comb(d, 2) for d in G.within("ab").degrees(end)))
    define(f"gw{end}degree(0.7, fixed=TRUE)", lambda G: geometric(G.degrees(end), 0.7))
    define(
        f"gw{end}degree(0.7, TRUE, 'g')",
        lambda G: [geometric(G.degrees(end, level), 0.7) for level in LEVELS],
    )
    if end in ("", "i", "o"):
        define(f"{end}degree1.5", lambda G: sum(d**1.5 for d in G.degrees(end)))
    if end in ("", "b1", "b2"):
        define(f"{end}concurrent", lambda G: count(G.degrees(end), 2, 99))
        define(f"{end}concurrent('g')", lambda G: [count(G.degrees(end, level), 2, 99) for level in LEVELS])
    if end in ("b1", "b2"):
        define(f"{end}mindegree(0:2)", lambda G: [count(G.degrees(end), d, 99) for d in range(3)])


for end in ("", "i", "o", "b1", "b2"):
    define_degree_terms(end)


def end_degrees(G):
    return G.y.sum(axis=1)[np.argwhere(G.y)].T


define(
    "concurrentties('g')", lambda G: [sum(max(d - 1, 0) for d in G.degrees("", level)) for level in LEVELS]
)
define("isolates", lambda G: ((G.y + G.y.T).sum(axis=1) == 0).sum())
define("isolatededges", lambda G: sum(G.y[i].sum() == G.y[j].sum() == 1 for i, j in G.ties))
define(
    "altkstar(1.7, fixed=TRUE)",
    lambda G: sum((-1 / 1.7) ** (k - 2) * comb(d, k) for d in G.degrees() for k in range(2, d + 1)),
)
define("degcor", lambda G: np.corrcoef(end_degrees(G))[0, 1] if spread(end_degrees(G)[0]) else 0)
define("degcrossprod", lambda G: end_degrees(G).prod(axis=0).mean() if G.ties else 0)


def mutual(G):
    return (G.y * G.y.T).sum() / 2


def asymmetric(G):
    return (G.y != G.y.T).sum() / 2


define("mutual", mutual)
define("mutual('g', levels=1:2)", lambda G: mutual(G.within("ab")))
define("mutual('g', diff=TRUE)", lambda G: [mutual(G.within(level)) for level in LEVELS])
define("mutual(by='g')", lambda G: [(G.y * G.y.T)[G.g == level].sum() for level in LEVELS])


def define_partner_terms(kind):
    def counts(G, states):
        return [G.partners(*pair, kind) for pair in G.pairs if G.y[pair] in states]

    for name, states in {"esp": [1], "dsp": [0, 1], "nsp": [0]}.items():
        define(f"{name}(0:2, '{kind}')", lambda G, s=states: [counts(G, s).count(d) for d in range(3)])
        define(f"gw{name}(0.7, TRUE, type='{kind}')", lambda G, s=states: geometric(counts(G, s), 0.7))


for kind in ("OTP", "ITP", "RTP", "OSP", "ISP"):
    define_partner_terms(kind)


def transitive_triples(G):
    return np.einsum("ij,jk,ik", G.y, G.y, G.y)


def cyclic_triples(G):
    return np.einsum("ij,jk,ki", G.y, G.y, G.y) / 3


def triangles(G):
    return transitive_triples(G) + cyclic_triples(G) if G.directed else cyclic_triples(G) / 2


def census(G):
    if G.directed:
        return nx.triadic_census(nx.from_numpy_array(G.y, create_using=nx.DiGraph))
    sizes = [G.y[i, j] + G.y[j, k] + G.y[i, k] for i, j, k in combinations(G.nodes, 3)]
    return {str(size): sizes.count(size) for size in range(4)}


def triads(*types):
    return lambda G: sum(count for name, count in census(G).items() if name in types)


WITHIN_LEVELS = {
    "triangle": triangles,
    "ttriple": transitive_triples,
    "ctriple": cyclic_triples,
    "transitiveties": lambda G: sum(G.partners(*tie) > 0 for tie in G.ties),
    "cyclicalties": lambda G: sum(G.partners(*tie, "ITP") > 0 for tie in G.ties),
    "tripercent": lambda G: 100 * triads("3")(G) / (triads("2", "3")(G) or 1),
    "asymmetric": asymmetric,
}
for name, count in WITHIN_LEVELS.items():
    define(name, count)
    define(f"{name}('g', levels=-3)", lambda G, count=count: count(G.within("ab")))
    define(f"{name}('g', diff=TRUE)", lambda G, count=count: [count(G.within(level)) for level in LEVELS])

define("localtriangle('near')", lambda G: triangles(replace(G, y=G.y * G.near)))
define("triadcensus(TRUE)", lambda G: list(census(G).values()))
define("triadcensus(c(2, 0))", lambda G: np.array(list(census(G).values()))[[2, 0]])
define("balance", triads("102", "300", "1", "3"))
define("transitive", triads("030T", "120D", "120U", "300"))
define("intransitive", triads("021C", "111D", "111U", "030C", "201"))
define("simmelian", triads("300"))
define("nearsimmelian", triads("210"))
define("opentriad", triads("2"))
define("simmelianties", lambda G: sum(G.y[j, i] and G.partners(i, j, "RTP") > 0 for i, j in G.ties))
for name in ("twopath", "m2star"):
    define(name, lambda G: sum(G.partners(*pair) for pair in G.pairs))


def three_trails(G):
    def count(left, right):
        total = 0
        for b, c in np.argwhere(G.y):
            for a, d in product(G.alters(b, "i" if left else "o"), G.alters(c, "o" if right else "i")):
                ties = [(a, b) if left else (b, a), (b, c), (c, d) if right else (d, c)]
                total += len({tie if G.directed else frozenset(tie) for tie in ties}) == 3
        return total

    return [count(*way) for way in product([True, False], repeat=2)] if G.directed else count(True, True) / 2


def cycles(G, lengths, directed):
    graph = nx.from_numpy_array(
        G.y if directed else G.y + G.y.T, create_using=nx.DiGraph if directed else nx.Graph
    )
    found = [len(cycle) for cycle in nx.simple_cycles(graph, max(lengths))]
    return [found.count(length) for length in lengths]


define("threetrail", three_trails)
define("cycle(3:6)", lambda G: cycles(G, range(3, 7), G.directed))
define("cycle(3:4, semi=TRUE)", lambda G: cycles(G, (3, 4), False))


def define_two_mode_terms(own, other):
    def shared(G, levels=LEVELS, middle=LEVELS, alike=False):
        pairs = [(a, b) for a, b in combinations(G.at(own), 2) if not alike or G.g[a] == G.g[b] in levels]
        return [int((G.y[a] * G.y[b])[np.isin(G.g, list(middle))].sum()) for a, b in pairs]

    def stars(G, k, centre):
        """The sorted levels of the leaves of each star."""
        around = [G.g[G.alters(node)] for node in G.at(own) if G.g[node] == centre]
        return ["".join(sorted(leaves)) for levels in around for leaves in combinations(levels, k)]

    def paths_by_tie(G):
        return [(G.g[G.alters(k)] == G.g[a]).sum() - 1 for a in G.at(own) for k in G.alters(a)]

    define(f"{own}dsp(0:2)", lambda G: [shared(G).count(d) for d in range(3)])
    define(f"gw{own}dsp(0.7, fixed=TRUE)", lambda G: geometric(shared(G), 0.7))
    define(f"{own}nodematch('g')", lambda G: sum(shared(G, alike=True)))
    define(f"{own}nodematch('g', alpha=0)", lambda G: np.count_nonzero(shared(G, alike=True)))
    define(f"{own}nodematch('g', beta=0.3)", lambda G: sum(paths**0.3 for paths in paths_by_tie(G)) / 2)
    define(
        f"{own}nodematch('g', TRUE, alpha=0.4, by{other}attr='g', levels=2:1)",
        lambda G: [
            sum(s**0.4 for s in shared(G, level, middle, True)) for level in "ba" for middle in LEVELS
        ],
    )
    mixes = [(b1, b2) if own == "b1" else (b2, b1) for b2 in LEVELS for b1 in LEVELS]
    define(f"{own}starmix(2, 'g')", lambda G: [stars(G, 2, centre).count(2 * leaf) for centre, leaf in mixes])
    define(
        f"{own}starmix(1, 'g', base=2, diff=FALSE)", lambda G: [len(stars(G, 1, centre)) for centre in "ac"]
    )
    define(
        f"{own}twostar('g', {other}levels=1:2)",
        lambda G: [stars(G, 2, centre).count(leaves) for leaves in ("aa", "ab", "bb") for centre in LEVELS],
    )


define_two_mode_terms("b1", "b2")
define_two_mode_terms("b2", "b1")
define("coincidence", lambda G: [G.partners(*pair) for pair in combinations(G.at("b2"), 2)])


def alternating(counts, first):
    """Sets of ``first`` or more among each count, with signs that alternate and weights that fall by 1.7."""
    return sum((-1 / 1.7) ** (k - first) * comb(n, k) for n in counts for k in range(first, n + 1))


def alternating_paths(G, kind):
    pairs = G.pairs if kind == "OTP" else combinations(G.nodes, 2)
    return alternating([G.partners(*pair, kind) for pair in pairs], 1)


for name, end in {"": "", "In": "i", "Out": "o"}.items():
    define(f"Alt{name}Stars(1.7)", lambda G, end=end: alternating(G.degrees(end), 2))
    define(f"{name}TwoStars", lambda G, end=end: sum(comb(d, 2) for d in G.degrees(end)))
for name, kind in {"": "OTP", "T": "OTP", "C": "ITP", "D": "ISP", "U": "OSP"}.items():
    define(f"AltKTriangles{name}(1.7)", lambda G, k=kind: alternating([G.partners(*t, k) for t in G.ties], 1))
    if name != "C":
        define(f"AltTwoPaths{name}(lambda=1.7)", lambda G, kind=kind: alternating_paths(G, kind))
define("AltTwoPathsTD(1.7)", lambda G: (alternating_paths(G, "OTP") + alternating_paths(G, "ISP")) / 2)
define("Sink", lambda G: (G.y.any(axis=0) & ~G.y.any(axis=1)).sum())
define("Source", lambda G: (G.y.any(axis=1) & ~G.y.any(axis=0)).sum())
define("Reciprocity", mutual)
for name in ("Edge", "Arc"):
    define(name, lambda G: len(G.ties))
