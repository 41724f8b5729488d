"""With local outcomes: update, aggregate or redevelop models, and compare the ways."""

from pybridge.aggregation.aggregating import aggregate
from pybridge.aggregation.comparing import compare
from pybridge.aggregation.comparison_result import Comparison
from pybridge.aggregation.redeveloping import redevelop
from pybridge.aggregation.result import Aggregation, Redevelopment, Update
from pybridge.aggregation.updating import update

__all__ = [
    "Aggregation",
    "Comparison",
    "Redevelopment",
    "Update",
    "aggregate",
    "compare",
    "redevelop",
    "update",
]
