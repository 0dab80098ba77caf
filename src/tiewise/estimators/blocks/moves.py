"""Compiled sweeps over the nodes. A node considers only its neighbours' blocks, so a sweep's cost follows the ties."""

import math
from typing import Any, NamedTuple

from tiewise.engine.jit import F64s, F64Table, I32s, I32Table, I64s, Routine, inline


class Links(NamedTuple):
    """A symmetric sparse matrix by rows, and the order in which to visit those."""

    starts: I64s
    others: I32s
    weights: F64s
    order: I32s


class Scratch(NamedTuple):
    """One cell for each block. ``ties`` comes and is left all zero."""

    ties: F64s
    touched: I32s


class Beliefs(NamedTuple):
    """For each node, its likeliest few blocks, best first, and the share of it that each holds."""

    blocks: I32Table
    shares: F64Table
    certainty: F64s  # the probability of the first, among all blocks


class Rates(NamedTuple):
    """For each block: its expected size and ties, and what a tie and a dyad within it add to the log-likelihood."""

    sizes: F64s
    ties: F64s
    per_tie: F64s
    per_dyad: F64s


@inline
def _add(scratch: Scratch, count: int, block: int, amount: float) -> Any:
    if scratch.ties[block] == 0:
        scratch.touched[count] = block
        count += 1
    scratch.ties[block] += amount
    return count


@Routine
def move_nodes(
    links: Links, masses: F64s, labels: I32s, sizes: F64s, resolution: float, scratch: Scratch
) -> int:
    """Put each node in the block where its ties most exceed ``resolution`` times its dyads. Count the moves."""
    moved = 0
    for node in links.order:
        own, count = labels[node], 0
        for k in range(links.starts[node], links.starts[node + 1]):
            if links.others[k] != node:
                count = _add(scratch, count, labels[links.others[k]], links.weights[k])
        sizes[own] -= masses[node]
        cost = resolution * masses[node]
        best, most = own, scratch.ties[own] - cost * sizes[own] + 1e-9
        for k in range(count):
            block = scratch.touched[k]
            gain = scratch.ties[block] - cost * sizes[block]
            if gain > most:
                best, most = block, gain
            scratch.ties[block] = 0
        labels[node] = best
        sizes[best] += masses[node]
        moved += best != own
    return moved


@inline
def _log_prior(rates: Rates, block: int) -> Any:
    """The log-weight of joining a block without a tie to it."""
    size = max(rates.sizes[block], 1e-9)
    return math.log(size) + size * rates.per_dyad[block]


@inline
def _rank(blocks: I32s, scores: F64s, block: int, score: float) -> None:
    """Insert into a list that is kept best first."""
    for place in range(len(blocks)):
        if score > scores[place]:
            blocks[place], block = block, blocks[place]
            scores[place], score = score, scores[place]


@Routine
def update_beliefs(links: Links, beliefs: Beliefs, rates: Rates, scratch: Scratch) -> float:
    """One pass of mean-field updates. It recounts ``rates.ties``, and returns how many nodes' worth has moved."""
    strangers = moved = 0.0
    for block in range(len(rates.sizes)):
        strangers += math.exp(_log_prior(rates, block))
        rates.ties[block] = 0
    for node in links.order:
        blocks, shares, count = beliefs.blocks[node], beliefs.shares[node], 0
        for k in range(links.starts[node], links.starts[node + 1]):
            for place in range(len(blocks)):
                share = beliefs.shares[links.others[k], place]
                if share > 1e-6:
                    count = _add(scratch, count, beliefs.blocks[links.others[k], place], share)
        first, held = blocks[0], shares[0]
        for place in range(len(blocks)):
            rates.sizes[blocks[place]] -= shares[place]
            shares[place] = -math.inf
        rest = strangers
        for k in range(count):
            block = scratch.touched[k]
            prior = _log_prior(rates, block)
            rest -= math.exp(prior)
            _rank(blocks, shares, block, prior + scratch.ties[block] * rates.per_tie[block])
        top, total = shares[0], 0.0
        for place in range(len(blocks)):
            shares[place] = math.exp(shares[place] - top)
            total += shares[place]
        beliefs.certainty[node] = 1 / (total + (math.exp(math.log(rest) - top) if rest > 0 else 0))
        for place in range(len(blocks)):
            shares[place] /= total
            rates.sizes[blocks[place]] += shares[place]
            rates.ties[blocks[place]] += shares[place] * scratch.ties[blocks[place]] / 2
        moved += abs(shares[0] - held) if blocks[0] == first else shares[0]
        for k in range(count):
            scratch.ties[scratch.touched[k]] = 0
    return moved
