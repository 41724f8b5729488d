"""The look that all figures share. Matplotlib is imported on first use."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from pybridge.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
else:  # Stand-ins, so that annotations can name them without the import.
    Axes, Figure = TypeVar("Axes"), TypeVar("Figure")

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
GUIDE = {"color": "0.55", "linewidth": 0.8, "linestyle": "--", "zorder": 0}


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def axes(ax: Any = None, size: tuple[float, float] = (5.5, 4.2)) -> Any:
    """`ax` itself, or the Axes of a new figure."""
    if isinstance(ax, str):
        raise InputError(f"A plot's first argument is the Axes to draw on. Write kind={ax!r}.")
    return panels(1, 1, size)[0, 0] if ax is None else ax


def panels(rows: int, columns: int, size: tuple[float, float], **options: Any) -> Any:
    """A new figure's Axes, as a rows × columns array."""
    from matplotlib import pyplot

    grid = pyplot.subplots(
        rows, columns, figsize=size, layout="constrained", squeeze=False, **options
    )[1]
    for ax in grid.flat:
        ax.spines[["top", "right"]].set_visible(False)
    return grid


def plain(text: object) -> str:
    """Users' text as a label: Matplotlib would typeset $…$ and hide a leading underscore."""
    label = str(text).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def label_rows(ax: Any, labels: Iterable[str]) -> None:
    """Name the rows from the top down."""
    names = [plain(label if len(label) <= 40 else f"{label[:39]}…") for label in labels]
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def height_for(rows: int) -> float:
    """The height in inches of a figure with this many labelled rows."""
    return min(1.3 + 0.25 * rows, 30)
