"""The terms of a formula, as Python callables that add up.

>>> edges() + gwesp(0.5, fixed=True)
edges + gwesp(0.5, fixed=TRUE)
"""

from typing import TYPE_CHECKING

from tiewise.terms import actors, degrees, dyadic, mixing, offsets, partners, triads  # noqa: F401 (they register)
from tiewise.terms.base import TERMS

if TYPE_CHECKING:
    from tiewise.terms.actors import *  # noqa: F403
    from tiewise.terms.degrees import *  # noqa: F403
    from tiewise.terms.dyadic import *  # noqa: F403
    from tiewise.terms.mixing import *  # noqa: F403
    from tiewise.terms.offsets import *  # noqa: F403
    from tiewise.terms.partners import *  # noqa: F403
    from tiewise.terms.triads import *  # noqa: F403

globals().update({name.replace(".", "_"): term for name, term in TERMS.items()})
