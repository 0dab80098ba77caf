"""Compiled counts over a whole network: shared partners, distances and triads."""

from typing import NamedTuple

import numpy as np

from tiewise.engine.jit import I32s, I64s, Routine, U64s
from tiewise.engine.pointers import count_bits

SENDS, RECEIVES = 1, 2


class Lists(NamedTuple):
    """Each node's neighbours, and how it is tied to each: it ``SENDS``, ``RECEIVES``, or both."""

    starts: I64s
    others: I32s
    ways: I32s


@Routine
def count_partners(lists: Lists, shared: I32s, reached: I32s, on_dyads: I64s, on_ties: I64s) -> None:
    """Tally ordered pairs by their number of two-paths, from 1 up. ``shared`` comes and is left all zero."""
    starts, others, ways = lists
    for tail in range(len(starts) - 1):
        count = 0
        for first in range(starts[tail], starts[tail + 1]):
            if ways[first] & SENDS:
                for second in range(starts[others[first]], starts[others[first] + 1]):
                    head = others[second]
                    if ways[second] & SENDS and head != tail:
                        reached[count] = head
                        count += shared[head] == 0
                        shared[head] += 1
        for first in range(starts[tail], starts[tail + 1]):
            on_ties[shared[others[first]]] += ways[first] & SENDS
        for k in range(count):
            on_dyads[shared[reached[k]]] += 1
            shared[reached[k]] = 0


@Routine
def order_by_search(lists: Lists, components: I32s, order: I32s, stack: I32s) -> None:
    """Number the weak components from 1, and list the nodes so that those near in the network are near in it."""
    starts, others, _ = lists
    count = component = 0
    for root in range(len(components)):
        if components[root]:
            continue
        component += 1
        components[root], stack[0], height = component, root, 1
        while height:
            height -= 1
            node = order[count] = stack[height]
            count += 1
            for k in range(starts[node], starts[node + 1]):
                if not components[others[k]]:
                    components[others[k]], stack[height] = component, others[k]
                    height += 1


@Routine
def count_distances(lists: Lists, sources: I32s, words: U64s, queues: I32s, found: I64s) -> None:
    """Tally the nodes at each distance from the sources. 64 searches run at once, one in each bit of a word.

    ``words`` is scratch of three times the nodes, and ``queues`` of twice the nodes and one.
    """
    starts, others, ways = lists
    n = len(starts) - 1
    seen, front, arriving = words[:n], words[n : 2 * n], words[2 * n :]
    queue, following = queues[:n], queues[n:]
    for first in range(0, len(sources), 64):
        for node in range(n):
            seen[node] = 0
        length, distance = min(64, len(sources) - first), 0
        for k in range(length):
            node = queue[k] = sources[first + k]
            seen[node] = front[node] = np.uint64(1) << np.uint64(k)
        while length:
            distance, count = distance + 1, 0
            for k in range(length):
                searches = front[queue[k]]
                for tie in range(starts[queue[k]], starts[queue[k] + 1]):
                    head = others[tie]
                    fresh = (searches & ~seen[head]) * np.uint64(ways[tie] & SENDS)
                    following[count] = head
                    count += (fresh != 0) & (arriving[head] == 0)
                    arriving[head] |= fresh
            for k in range(count):
                node = queue[k] = following[k]
                front[node] = arriving[node]
                seen[node] |= arriving[node]
                found[distance] += count_bits(arriving[node])
                arriving[node] = 0
            length = count


@Routine
def count_triads(lists: Lists, from_a: I32s, from_b: I32s, found: I64s) -> None:
    """Tally the triads that have a tie, each once, under the code ``ab + 4 ac + 16 bc`` of their ways.

    This is the method of Batagelj and Mrvar (2001). The two scratch arrays come and are left all zero.
    """
    starts, others, ways = lists
    n = len(starts) - 1
    for a in range(n):
        for k in range(starts[a], starts[a + 1]):
            from_a[others[k]] = ways[k]
        for tie in range(starts[a], starts[a + 1]):
            b, ab = others[tie], ways[tie]
            if b < a:
                continue
            attached = starts[a + 1] - starts[a] - 1
            for k in range(starts[b], starts[b + 1]):
                c = others[k]
                from_b[c] = ways[k]
                if c != a and not from_a[c]:
                    attached += 1
                    found[ab + 16 * ways[k]] += c > a
            for k in range(starts[a], starts[a + 1]):
                found[ab + 4 * ways[k] + 16 * from_b[others[k]]] += others[k] > b
            for k in range(starts[b], starts[b + 1]):
                from_b[others[k]] = 0
            found[ab] += n - 2 - attached
        for k in range(starts[a], starts[a + 1]):
            from_a[others[k]] = 0
