"""Colours that stay apart for colour-blind readers, from Okabe and Ito's palette."""

from matplotlib.colors import LinearSegmentedColormap

INK, MUTED, FAINT, RULE = "#1c2733", "#566372", "#a9b3be", "#e3e7ec"
BLUE, RED, GREEN, AMBER = "#0072b2", "#d55e00", "#009e73", "#e69f00"

_CLASSES = (BLUE, RED, GREEN, "#cc79a7", AMBER, "#56b4e9", "#3d4650")
_MARKERS = "o^sDvP"

AMOUNT = LinearSegmentedColormap.from_list(
    "amount", [(0, "#f5f9fc"), (0.45, "#8fc3e3"), (0.7, "#1c76ab"), (1, "#00436a")]
)
DARK = 0.61  # from where on that scale text must be white
# In hues that no class has.
DEVIATION = LinearSegmentedColormap.from_list(
    "deviation", ["#4d5208", "#b3b556", "#f8f8f6", "#9d85c9", "#3c1a73"]
).with_extremes(bad=FAINT)


def class_colour(position: int) -> str:
    """Of two classes, the first is blue and the positive one red."""
    return _CLASSES[position % len(_CLASSES)]


def class_marker(position: int) -> str:
    """A shape that tells classes apart without colour; no pair of the two repeats below 42."""
    return _MARKERS[position % len(_MARKERS)]


def has_colour_each(n_classes: int) -> bool:
    """Whether colour alone can name this many classes."""
    return n_classes <= len(_CLASSES)
