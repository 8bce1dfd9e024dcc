"""The advice of `offscript power`, in sentences."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from offscript.errors import printable
from offscript.phrases import counted
from offscript.suites.registry import suite_named


def print_sizes(sizes: Sequence[Mapping[str, Any]]) -> None:
    paragraphs = [*map(_advice, sizes), "This is for one two-sided test at 5%."]
    print("\n\n".join(textwrap.fill(printable(paragraph), 100) for paragraph in paragraphs))


def _advice(size: Mapping[str, Any]) -> str:
    metric = suite_named(size["suite"]).metrics[size["metric"]]
    name = f"{size['suite']}, {metric.name}" + (f" ({size['trait']})" if size["trait"] else "")
    if size["clusters"] is None:
        return f"{name}: this pilot has no interval, so it cannot say. Run a larger one."
    amount = f"{100 * size['difference']:g} points" if metric.is_share else size["difference"]
    by = f" (by {size['clustered_by']})" if size["clustered_by"] not in (None, "cluster") else ""
    if "," in by:  # It is clustered both ways.
        by = " (personas and questions alike)"
    factor = size["clusters"] / size["pilot_clusters"]
    return (
        f"{name}: to detect {amount} between {size['between']} {size['power']:.0%} of the time, "
        f"you need {counted(size['clusters'], metric.clusters.noun)}{by}, {factor:,.1f} times the "
        f"pilot's {size['pilot_clusters']:,}. This allows for a pilot that understates the noise."
        + (f" To get more, {metric.clusters.how_to_add}." if factor > 1 else "")
    )
