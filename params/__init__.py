"""Published parameter sets, the estimator, and the search that chooses parameters.

`docs/estimator.md` is the manual.
"""

from params.dgk_keys import dgk_instance, recover_dgk_key
from params.dgk_search import choose_dgk
from params.estimator import estimate
from params.fastest import choose
from params.keys import instance_of, recover_key
from params.plots import plot, sweep
from params.posed import DGKSizes
from params.published import LARGE, MEDIUM, SMALL, TOY
from params.results import Estimate
from params.sets import load, save

__all__ = [
    "LARGE",
    "MEDIUM",
    "SMALL",
    "TOY",
    "DGKSizes",
    "Estimate",
    "choose",
    "choose_dgk",
    "dgk_instance",
    "estimate",
    "instance_of",
    "load",
    "plot",
    "recover_dgk_key",
    "recover_key",
    "save",
    "sweep",
]
