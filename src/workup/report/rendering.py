"""What all of workup's pages share: one template environment, and charts as inline SVG."""

import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from workup import __version__
from workup.report import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE: Any = {
    "svg.hashsalt": "workup",
    "svg.fonttype": "none",  # the browser then draws the text, in any script
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Arial"],  # laid out for the first; the second is narrower
    "text.usetex": False,
}


def render(package: str, template: str, **values: Any) -> str:
    """Fill a template of this package, which extends the shared `base.html`."""
    pages = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("workup.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": wording.percent, "money": wording.money}
    return pages.get_template(template).render(version=__version__, **values)


def inline_svg(draw: Callable[["Figure"], None], width: float, height: float) -> Markup:
    """Matplotlib escapes the text in an SVG, so it can go into the page as it is."""
    import matplotlib  # slow, and the flowchart has no chart
    from matplotlib.figure import Figure

    svg = io.StringIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height))
        draw(figure)
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=blank)
    text = svg.getvalue()
    return Markup(text[text.index("<svg") :])
