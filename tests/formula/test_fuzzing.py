"""Whatever is typed, the answer is a result or a TiewiseError."""

import random
import warnings

import numpy as np
import pytest

import tiewise as tw
from tests.terms.naive import DEFINITIONS
from tests.terms.test_definitions import BUILT_IN, empty_pair, term_of, walk
from tiewise.formula.functions import FUNCTIONS
from tiewise.formula.parser import parse
from tiewise.formula.tree import is_word
from tiewise.terms.base import Kind

NUMBERS = "0 1 2 3 -1 0.5 7 1e6 1e300 Inf NA NULL TRUE F 1:3 0:1 1:1e4 diag(3) I(1) c() list() LARGEST"
TEXTS = "'g' 'x' 'z' 'w' 'near' 'a' '' 'gaps' 'OSP' 'RTP' 'abs' c('g','x') c('a','b') g x z gaps . .levels ~g ~x ~."
ATOMS = [*NUMBERS.split(), *TEXTS.split()]
WORDS = [*filter(is_word, FUNCTIONS), "sapply"]
SYMBOLS = [name for name in FUNCTIONS if not is_word(name) and name not in "([$"] + ["~", "|>"]
SCRAPS = [*"()[]{},=~+-*/^:!&|<>$%'\"`\\#. \n", "function", "\u2212", "\u00e9", "1e", "[[", "c(", "=="]


def value(rng, depth):
    kind = rng.randrange(8) if depth else 0
    if kind < 3:
        return rng.choice(ATOMS)
    a, b, c = (value(rng, depth - 1) for _ in range(3))
    if kind < 6:
        return f"{rng.choice(WORDS)}({', '.join([a, b, c][: rng.choice([0, 1, 1, 1, 2, 2, 3])])})"
    return rng.choice([f"({a} {rng.choice(SYMBOLS)} {b})", f"~{a}", f"-{a}", f"{a}[{b}]", f"function(x) {a}"])


def network(kind):
    net = empty_pair(kind)[1].with_ties(walk("edges", kind)[0][12:28])
    return net.with_attributes(gaps=[None, *range(net.n_nodes - 1)])


def attempt(net, formula):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", tw.DataWarning)
            found = tw.summary_stats(net, formula)
    except tw.TiewiseError:
        return False
    except Exception as error:
        error.add_note(f"in {formula}")
        raise
    assert len(found), formula
    assert np.isfinite(found).all(), formula
    return True


def with_odd_argument(rng):
    formula = rng.choice([*DEFINITIONS])
    term = term_of(formula)
    argument = rng.choice([*term.arguments(), ""])
    if rng.random() < 0.5 or not argument:
        return (
            term,
            f"{term.name}({', '.join(value(rng, rng.randrange(2)) for _ in range(rng.randrange(4)))})",
        )
    opening = f"{formula[:-1]}, " if formula.endswith(")") else f"{formula}("
    return term, f"{opening}{argument}={value(rng, rng.randrange(3))})"


@pytest.mark.parametrize("seed", range(2))
def test_terms_with_odd_arguments(seed):
    rng, nets = random.Random(seed), {kind: network(kind) for kind in Kind}
    cases = [with_odd_argument(rng) for _ in range(600)]
    ran = sum(attempt(nets[rng.choice([*term.applies_to])], formula) for term, formula in cases)
    assert 20 < ran < len(cases)


@pytest.mark.parametrize("seed", range(2))
def test_odd_expressions(seed):
    rng, net = random.Random(seed), network(Kind.UNDIRECTED)
    frames = ["nodecov(~{})", "nodematch(~{})", "nodefactor('g', levels={})", "nodemix('g', levels2={})"]
    frames += ["nodefactor(NA_LEVEL(~{}))", "mm({})"]
    assert 20 < sum(attempt(net, rng.choice(frames).format(value(rng, 3))) for _ in range(500)) < 500


@pytest.mark.parametrize("seed", range(2))
def test_mistyped_formulas(seed):
    rng, net = random.Random(seed), network(Kind.DIRECTED)
    ran = 0
    for _ in range(600):
        text = list(" + ".join(rng.sample([*DEFINITIONS, *BUILT_IN], 2)))
        for _ in range(rng.randrange(1, 3)):
            place = rng.randrange(len(text))
            text[place : place + rng.randrange(3)] = rng.choice([[], [rng.choice(SCRAPS)]])
        ran += attempt(net, "".join(text))
    assert 0 < ran < 600


@pytest.mark.parametrize("seed", range(2))
def test_a_tree_is_spelled_as_it_is_parsed(seed):
    rng, parsed = random.Random(seed), 0
    for _ in range(1000):
        text = (
            value(rng, 3)
            if rng.random() < 0.5
            else "".join(rng.choices(SCRAPS + ATOMS, k=rng.randrange(1, 7)))
        )
        try:
            tree = parse(text)
        except tw.FormulaError:
            continue
        assert parse(str(tree)) == tree, text
        parsed += 1
    assert parsed > 300
