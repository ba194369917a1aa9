"""The report's charts. Each draws a `result` on a Matplotlib axis that the caller owns.

A `result` is what `workup.validate` returns, or the parsed output of ``--json``. Shapes and dashes
tell the lines apart in black and white.
"""

from workup.report.policy.plots import (
    plot_calibration,
    plot_frontier,
    plot_gaps,
    plot_graph,
    plot_net_benefit,
    plot_sensitivity,
    plot_shift,
    plot_subgroups,
)

__all__ = [
    "plot_calibration",
    "plot_frontier",
    "plot_gaps",
    "plot_graph",
    "plot_net_benefit",
    "plot_sensitivity",
    "plot_shift",
    "plot_subgroups",
]
