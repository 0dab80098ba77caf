"""The terms of a formula, as Python callables that add up.

>>> edges() + gwesp(0.5, fixed=True)
edges + gwesp(0.5, fixed=TRUE)
"""

from typing import TYPE_CHECKING, Any

from tiewise.errors import suggestion
from tiewise.terms import (  # noqa: F401 (they register)
    actors,
    affiliations,
    alternating,
    census,
    degrees,
    differences,
    dyadic,
    homophily,
    lolog,
    mixing,
    neighbours,
    operators,
    partners,
    paths,
    reciprocity,
    stars,
    temporal,
    triads,
    valued,
)
from tiewise.terms.base import TERMS, VALUED

if TYPE_CHECKING:
    from tiewise.terms.actors import *  # noqa: F403
    from tiewise.terms.affiliations import *  # noqa: F403
    from tiewise.terms.alternating import *  # noqa: F403
    from tiewise.terms.census import *  # noqa: F403
    from tiewise.terms.degrees import *  # noqa: F403
    from tiewise.terms.differences import *  # noqa: F403
    from tiewise.terms.dyadic import *  # noqa: F403
    from tiewise.terms.homophily import *  # noqa: F403
    from tiewise.terms.mixing import *  # noqa: F403
    from tiewise.terms.neighbours import *  # noqa: F403
    from tiewise.terms.operators import *  # noqa: F403
    from tiewise.terms.partners import *  # noqa: F403
    from tiewise.terms.paths import *  # noqa: F403
    from tiewise.terms.reciprocity import *  # noqa: F403
    from tiewise.terms.stars import *  # noqa: F403
    from tiewise.terms.temporal import *  # noqa: F403
    from tiewise.terms.triads import *  # noqa: F403

globals().update(
    {name.replace(".", "_"): term for name, term in (VALUED | TERMS).items() if name[0].isalpha()}
)


def __getattr__(name: str) -> Any:
    """Terms that registered later, such as a user's own."""
    if name not in TERMS:
        raise AttributeError(f"There is no term {name!r}.{suggestion(name, TERMS)}")
    return TERMS[name]
