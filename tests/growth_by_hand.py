"""A LOLOG's exact distribution on a few nodes, by following every order and every decision."""

from collections import defaultdict
from itertools import permutations

import numpy as np
from scipy.special import expit


def distribution(n, directed, change, coef, ranks=None, split=0):
    """The probability of each set of ties. ``change(y, i, j, entering, n_entered)`` gives change statistics."""
    orders = [
        o for o in permutations(range(n)) if ranks is None or (np.diff(np.array(ranks)[[*o]]) >= 0).all()
    ]
    total = defaultdict(float)

    def decide(states, i, j, entering, n_entered):
        after = defaultdict(float)
        for ties, chance in states.items():
            p = expit(np.dot(coef, change(matrix(n, directed, ties), i, j, entering, n_entered)))
            after[ties] += chance * (1 - p)
            after[ties | {(i, j)}] += chance * p
        return after

    for order in orders:
        states = {frozenset(): 1.0}
        for turn, node in enumerate(order):
            earlier = [other for other in order[:turn] if not split or (other < split) != (node < split)]
            sequences, merged = list(permutations(earlier)), defaultdict(float)
            for sequence in sequences:
                reached = states
                for other in sequence:
                    for i, j in [(node, other), (other, node)] if directed else [sorted([node, other])]:
                        reached = decide(reached, i, j, node, turn + 1)
                for ties, chance in reached.items():
                    merged[ties] += chance / len(sequences)
            states = merged
        for ties, chance in states.items():
            total[ties] += chance / len(orders)
    return total


def matrix(n, directed, ties):
    y = np.zeros((n, n))
    for i, j in ties:
        y[i, j] = 1
    return y if directed else y + y.T


def change_in(statistics, directed):
    """The change statistics of a function of the adjacency matrix."""

    def change(y, i, j, *_):
        added = y + matrix(len(y), directed, [(i, j)])
        return np.subtract(statistics(added), statistics(y))

    return change
