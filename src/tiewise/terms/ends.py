"""Which ends of a tie a term looks at. In a two-mode network the tail is the first mode."""

from typing import NamedTuple

from tiewise.data.network import Network
from tiewise.terms.attributes import ALL_NODES, mode_nodes


class Ends(NamedTuple):
    tail: bool
    head: bool

    def nodes(self, net: Network) -> slice:
        """The nodes that can stand at these ends."""
        return ALL_NODES if net.bipartite is None or self == BOTH else mode_nodes(net, 1 if self.tail else 2)

    def opposite(self) -> Ends:
        return Ends(self.head, self.tail)

    def most_degree(self, net: Network) -> int:
        if net.bipartite is None:
            return max(net.n_nodes - 1, 0) + net.loops * (1 if net.directed else 2)
        return max(self.tail * (net.n_nodes - net.bipartite), self.head * net.bipartite)


TAIL, HEAD, BOTH = Ends(True, False), Ends(False, True), Ends(True, True)
