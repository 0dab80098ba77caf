"""Ask for the memory that the coming steps of a walk will read.

On a large graph a step takes far less time than one trip to memory, and it makes several in a row. The ties to try
for removal are queued and the guesses come on tickets, so each trip can start a few steps early. These are hints
only: the draws are the same without them.
"""

from tiewise.engine.graph import list_adjacent, n_nodes, prefetch_node
from tiewise.engine.jit import F64s, Graph, inline, outline
from tiewise.engine.pointers import pointer, prefetch, shift
from tiewise.engine.program import DATA, STEP, Program, cell_of
from tiewise.engine.proposals import BY_ODDS, CLOSURE, Proposal, guess_on, prefetch_box, sources_on
from tiewise.engine.random import coming_ticket, number_on
from tiewise.engine.walker import FROZEN, REMOVING, TIES, Walker, queued

# Steps of one kind between a request and the next one that depends on it.
_LEAD = 4


@outline
def look_ahead(program: Program, graph: Graph, log_odds: F64s, proposal: Proposal, walker: Walker) -> None:
    counters, stream, shares = pointer(walker.counters), walker.stream, pointer(proposal.shares)
    if not counters[REMOVING]:
        prefetch_box(coming_ticket(stream, 4 * _LEAD), proposal)
        first, second, _ = sources_on(coming_ticket(stream, 3 * _LEAD), proposal, walker)
        prefetch(first)
        prefetch(second)
        first, second, _ = sources_on(coming_ticket(stream, 2 * _LEAD), proposal, walker)
        _prefetch_dyad(program, graph, first[0], second[0])
        ticket = coming_ticket(stream, _LEAD)
        i, j = guess_on(ticket, proposal, graph, walker)
        if number_on(ticket, 0) >= shares[BY_ODDS]:
            _prefetch_dyad(program, graph, i, j)
        else:
            _prefetch_cell(program, log_odds, proposal, cell_of(program, i, j))
    elif counters[TIES] - counters[FROZEN] > 2 * _LEAD:
        later, sooner = queued(walker, 2 * _LEAD), queued(walker, _LEAD)
        _prefetch_dyad(program, graph, later[0], later[1])
        _prefetch_cell(program, log_odds, proposal, cell_of(program, sooner[0], sooner[1]))
        if shares[CLOSURE] > 0:
            partners, count = list_adjacent(graph, sooner[0], sooner[1])
            for place in range(count):
                prefetch_node(graph, partners[place])


@inline
def _prefetch_cell(program: Program, log_odds: F64s, proposal: Proposal, cell: int) -> None:
    prefetch(shift(pointer(log_odds), cell))
    prefetch(shift(pointer(proposal.density), cell))
    prefetch(shift(pointer(program.rows), cell * program.rows.shape[1]))


@inline
def _prefetch_dyad(program: Program, graph: Graph, i: int, j: int) -> None:
    prefetch_node(graph, i)
    prefetch_node(graph, j)
    prefetch(shift(pointer(program.classes), i))
    prefetch(shift(pointer(program.classes), j))
    # A step with that much data most likely ends with a value for each node.
    end = len(program.data)
    for start in range(len(program.steps) - STEP, -1, -STEP):
        first = pointer(program.steps)[start + DATA]
        if end - first >= n_nodes(graph):
            prefetch(shift(pointer(program.data), end - n_nodes(graph) + i))
            prefetch(shift(pointer(program.data), end - n_nodes(graph) + j))
        end = first
