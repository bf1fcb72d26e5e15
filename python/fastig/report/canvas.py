"""The style, fonts and colors that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fastig._utils.extras import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = {
    # Labels come from users' data, and a pair of dollar signs in one must not be typeset.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
#: matplotlib's own font has no Chinese, Japanese or Korean. Each system has some of these.
_FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei"),
    *("Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)


@contextmanager
def create_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure that is not registered with pyplot. Text created in the block is not parsed."""
    matplotlib = import_extra("matplotlib", "plot")
    installed = import_extra("matplotlib.font_manager", "plot").get_font_names()
    fonts = [*matplotlib.rcParams["font.family"], *(f for f in _FALLBACK_FONTS if f in installed)]
    with matplotlib.rc_context(_STYLE | {"font.family": fonts}):
        yield import_extra("matplotlib.figure", "plot").Figure(
            figsize=(width, height), dpi=150, layout="constrained"
        )


def get_colors(count: int) -> list[Any]:
    """``count`` distinguishable colors."""
    palettes = import_extra("matplotlib", "plot").colormaps
    return [
        palettes["tab10"](index) if count <= 10 else palettes["turbo"](index / count)
        for index in range(count)
    ]
