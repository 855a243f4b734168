"""Published parameter sets, the estimator, and the search that chooses parameters."""

from params.published import LARGE, MEDIUM, SMALL, TOY

__all__ = ["LARGE", "MEDIUM", "SMALL", "TOY"]
