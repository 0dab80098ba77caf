"""Compiled counts over a whole network: shared partners, distances and triads."""

from typing import Any, NamedTuple

import numpy as np

from tiewise.engine.jit import I32s, I32Table, I64s, Routine, U64s, inline, int64
from tiewise.engine.pointers import count_bits, pointer, shift

SENDS, RECEIVES = 1, 2
# The searches that run at once fill this many words, which is one cache line a node.
WORDS = 8
# More nodes than this outgrow the processor's cache, and are best visited in the order of their memory.
MOST_CACHED = 5000


class Lists(NamedTuple):
    """Each node's neighbours, and how it is tied to each: it ``SENDS``, ``RECEIVES``, or both."""

    starts: I64s
    others: I32s
    ways: I32s


@inline
def _reversed(way: int) -> Any:
    return way >> 1 | (way & SENDS) << 1


@Routine
def fill_lists(ties: I32Table, way: int, lists: Lists, places: I64s) -> int:
    """Sort the ends of ties by node, and return how many entries they make. ``starts`` and ``places`` come zero."""
    starts, others, ways = lists
    for k in range(len(ties)):
        places[ties[k, 0]] += 1
        places[ties[k, 1]] += 1
    for node in range(len(starts) - 1):
        starts[node + 1], places[node] = starts[node] + places[node], starts[node]
    for k in range(len(ties)):
        for end in range(2):
            place = places[ties[k, end]]
            others[place], ways[place] = ties[k, 1 - end], _reversed(way) if end else way
            places[ties[k, end]] += 1
    if way != SENDS:
        return len(others)
    # A returned tie has two entries, which become one.
    count = 0
    for node in range(len(starts) - 1):
        places[node] = -1
    for node in range(len(starts) - 1):
        first, starts[node] = starts[node], count
        for k in range(first, starts[node + 1]):
            if places[others[k]] >= starts[node]:
                ways[places[others[k]]] |= ways[k]
            else:
                places[others[k]], others[count], ways[count] = count, others[k], ways[k]
                count += 1
    starts[-1] = count
    return count


@Routine
def count_two_paths(lists: Lists, tails: I32s, shared: I32s, reached: I32s, found: I64s) -> None:
    """Tally ordered pairs from the ``tails`` by their number of two-paths, from 1 up. ``shared`` comes all zero."""
    starts, others, ways = lists
    for tail in tails:
        count = 0
        for first in range(starts[tail], starts[tail + 1]):
            if ways[first] & SENDS:
                for second in range(starts[others[first]], starts[others[first] + 1]):
                    head = others[second]
                    if ways[second] & SENDS and head != tail:
                        reached[count] = head
                        count += shared[head] == 0
                        shared[head] += 1
        for k in range(count):
            found[shared[reached[k]]] += 1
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


@inline
def _pass_on(lists: Lists, node: int, words: U64s, waiting: I32s, following: I32s, count: int) -> Any:
    """Hand the searches that have reached a node to its heads, and list those that were not yet waiting."""
    seen = shift(pointer(words), 2 * WORDS * node)
    for tie in range(lists.starts[node], lists.starts[node + 1]):
        if pointer(lists.ways)[tie] & SENDS:
            head = int64(pointer(lists.others)[tie])
            arriving = shift(pointer(words), 2 * WORDS * head + WORDS)
            for word in range(WORDS):
                arriving[word] |= seen[word]
            pointer(following)[count] = head
            count += 1 - pointer(waiting)[head]
            pointer(waiting)[head] = 1
    return count


@inline
def _put_in_order(waiting: I32s, following: I32s) -> None:
    count = 0
    for node in range(len(waiting)):
        following[count] = node
        count += waiting[node]


@Routine
def count_distances(lists: Lists, sources: I32s, words: U64s, queues: I32s, found: I64s) -> int:
    """Tally the nodes at each distance from the sources, and return the longest. Each search has a bit of its own.

    ``words`` is scratch of ``2 * WORDS`` for each node: the searches that have seen it, and those arriving.
    ``queues`` is scratch of three times the nodes and one, and comes all zero.
    """
    n, longest = len(lists.starts) - 1, 0
    queue, waiting, following = queues[:n], queues[n : 2 * n], queues[2 * n :]
    for first in range(0, len(sources), 64 * WORDS):
        for cell in range(len(words)):
            words[cell] = 0
        length, distance = min(64 * WORDS, len(sources) - first), 0
        for k in range(length):
            queue[k] = sources[first + k]
            words[2 * WORDS * int64(queue[k]) + (k >> 6)] = np.uint64(1) << np.uint64(k & 63)
        while length:
            distance, count, total = distance + 1, 0, 0
            for k in range(length):
                count = _pass_on(lists, int64(queue[k]), words, waiting, following, count)
            length = 0
            if n > MOST_CACHED and 32 * count > n:
                _put_in_order(waiting, following)
            for k in range(count):
                node, fresh = int64(pointer(following)[k]), 0
                seen = shift(pointer(words), 2 * WORDS * node)
                for word in range(WORDS):
                    fresh += count_bits(seen[WORDS + word] & ~seen[word])
                    seen[word] |= seen[WORDS + word]
                pointer(queue)[length], pointer(waiting)[node] = node, 0
                length += fresh > 0
                total += fresh
            found[distance] += total
        longest = max(longest, distance - 1)
    return longest


@inline
def _count_paths_through(lists: Lists, node: int, triads: I64s) -> None:
    """Each pair of a node's neighbours, as if they were not tied to each other."""
    sent = received = 0
    for k in range(lists.starts[node], lists.starts[node + 1]):
        sent += lists.ways[k] == SENDS
        received += lists.ways[k] == RECEIVES
    counts = (sent, received, lists.starts[node + 1] - lists.starts[node] - sent - received)
    for first in range(3):
        triads[5 * (first + 1)] += counts[first] * (counts[first] - 1) // 2
        for second in range(first):
            triads[first + 1 + 4 * (second + 1)] += counts[first] * counts[second]


@Routine
def count_triads(lists: Lists, from_a: I32s, triads: I64s, partners: I64s) -> int:
    """Tally the triads that have a tie under a code ``ab + 4 ac + 16 bc`` of their ways, and the ties by their
    number of two-paths. Return the largest such number. ``from_a`` comes and is left all zero.

    Only triangles are visited, from the end of each tie that has fewer neighbours. So hubs cost little.
    """
    starts, others, ways = lists
    n, most = len(starts) - 1, 0
    for a in range(n):
        degree = starts[a + 1] - starts[a]
        _count_paths_through(lists, a, triads)
        for k in range(starts[a], starts[a + 1]):
            from_a[others[k]] = ways[k]
        for tie in range(starts[a], starts[a + 1]):
            b, ab = others[tie], ways[tie]
            apart, forth, back = n - degree - (starts[b + 1] - starts[b]), 0, 0
            if starts[b + 1] - starts[b] + (b > a) > degree:
                continue
            for k in range(starts[b], starts[b + 1]):
                c, bc = others[k], ways[k]
                ac = from_a[c]
                if ac:
                    triads[ab + 4 * ac + 16 * bc] += c > max(a, b)
                    triads[_reversed(ac) + 4 * _reversed(bc)] -= 1
                    apart, forth, back = apart + 1, forth + (ac & bc >> 1), back + (bc & ac >> 1)
            triads[ab] += apart
            partners[forth] += ab & SENDS
            partners[back] += ab >> 1
            most = max(most, forth * (ab & SENDS), back * (ab >> 1))
        for k in range(starts[a], starts[a + 1]):
            from_a[others[k]] = 0
    return most
