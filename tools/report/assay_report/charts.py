"""Pictures, as data URLs. They hold numbers and dates only: every name stays in the page, as text."""

import base64
import io
from itertools import pairwise
from statistics import median
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import DateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator

from assay_report.placement import Device
from assay_report.probes import Point

_INK, _LINE, _AMBER = "#59636e", "#1f5fa8", "#b26a00"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "assay",  # The same records give the same bytes.
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}
_styled = matplotlib.rc_context(_STYLE)


def _axes(width: float, height: float, left: float, bottom: float) -> Axes:
    """All in inches."""
    box = (left / width, bottom / height, 1 - (left + 0.25) / width, 1 - (bottom + 0.08) / height)
    return Figure(figsize=(width, height)).add_axes(box)


def _url(axes: Axes) -> str:
    svg = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


@_styled
def distribution(samples_ms: list[float]) -> str:
    axes = _axes(2.6, 0.8, 0.25, 0.24)
    middle = median(samples_ms)
    span = (min(*samples_ms, middle * 0.98), max(*samples_ms, middle * 1.02))  # Tight samples should look tight.
    axes.hist(samples_ms, bins=24, range=span, color=_LINE, alpha=0.7, histtype="stepfilled")
    axes.axvline(middle, color="black", linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    return _url(axes)


def _mark_gaps_and_new_drivers(axes: Axes, xs: list[float], points: list[Point]) -> None:
    gaps = [x for x, point in zip(xs, points, strict=True) if not point.gb_per_s]
    axes.plot(gaps, [0.08] * len(gaps), "x", color=_AMBER, markersize=4, transform=axes.get_xaxis_transform())
    for x, (before, point) in zip(xs[1:], pairwise(points), strict=True):
        if before.driver and point.driver and before.driver != point.driver:
            axes.axvline(x, color=_INK, linewidth=0.8, linestyle=":")


@_styled
def trend(points: list[Point]) -> str:
    """Over nights, or over runs when one has no time. The line breaks at a run that measured nothing."""
    axes = _axes(3.6, 0.8, 0.45, 0.24)
    dated = all(point.night for point in points) and points[0].night != points[-1].night
    xs = date2num([point.night for point in points]) if dated else range(1, len(points) + 1)  # type: ignore[no-untyped-call]
    rates = [point.gb_per_s or float("nan") for point in points]
    axes.plot(xs, rates, color=_LINE, linewidth=0.8, marker=".", markersize=4 if len(points) < 60 else 1.5)
    _mark_gaps_and_new_drivers(axes, list(xs), points)
    if measured := [point.gb_per_s for point in points if point.gb_per_s]:
        axes.set_ylim(min(measured) * 0.93, max(measured) * 1.04)
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set_xticks([xs[0], xs[-1]])
    axes.xaxis.set_major_formatter(DateFormatter("%Y-%m-%d") if dated else FormatStrFormatter("run %d"))  # type: ignore[no-untyped-call]
    axes.get_xticklabels()[-1].set_horizontalalignment("right")
    return _url(axes)


@_styled
def experts(devices: list[Device]) -> str:
    """Every expert of every layer, in the colour of the device that holds it."""
    axes = _axes(10.5, 2.8, 0.6, 0.45)
    for device in devices:
        boxes = [
            [(x - 0.45, y), (x + 0.45, y), (x + 0.45, y + count), (x - 0.45, y + count)] for x, y, count in device.spans
        ]
        axes.add_collection(PolyCollection(boxes, facecolors=device.colour))
    axes.margins(0)
    axes.autoscale_view()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="layer", ylabel="expert")
    return _url(axes)
