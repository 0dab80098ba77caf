"""A sample of networks as a pool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from tiewise.data.network import Network
from tiewise.data.pool import Part, Pool, Siblings, check_alike
from tiewise.data.storage import register


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NetworkSample(Pool):
    """Independent networks, each with its ``attributes`` as a whole."""

    attributes: tuple[Mapping[str, Any], ...]

    @classmethod
    def of_networks(
        cls, networks: Sequence[Network], names: Sequence[Any], attributes: Sequence[Mapping[str, Any]]
    ) -> Self:
        titles = [f"network {name!r}" for name in names]
        check_alike(networks, titles)
        siblings = Siblings([])
        siblings.parts = [
            Part.of(
                net,
                title=titles[k],
                facts={"n": net.n_nodes, ".NetworkID": k + 1, ".NetworkName": names[k], **attributes[k]},
                siblings=siblings,
            )
            for k, net in enumerate(networks)
        ]
        return cls.of(siblings.parts, names, attributes=tuple(attributes))


def _recipe(sample: NetworkSample) -> dict[str, Any]:
    networks = [part.plain() for part in sample.parts]
    return {"networks": networks, "names": sample.labels.tolist(), "attributes": [*sample.attributes]}


register("sample of networks", NetworkSample, _recipe, NetworkSample.of_networks)
