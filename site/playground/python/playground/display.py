"""Showing a value as a notebook would."""

from .events import Markup, Text


def representation(value: object) -> Markup | Text:
    """The richest form that `value` offers, by IPython's methods."""
    bundle = _bundle(value)
    text = bundle.get("text/plain") or repr(value)
    if html := bundle.get("text/html") or _call(value, "_repr_html_"):
        return {"kind": "html", "markup": str(html), "text": text}
    if svg := bundle.get("image/svg+xml") or _call(value, "_repr_svg_"):
        return {"kind": "html", "markup": str(svg), "text": text}
    if latex := bundle.get("text/latex") or _call(value, "_repr_latex_"):
        return {"kind": "latex", "markup": str(latex), "text": text}
    return {"kind": "value", "text": text}


def _bundle(value: object) -> dict[str, str]:
    bundle = _call(value, "_repr_mimebundle_", include=None, exclude=None)
    if isinstance(bundle, tuple):  # IPython allows a pair of the data and its metadata
        bundle = bundle[0]
    return bundle if isinstance(bundle, dict) else {}


def _call(value: object, method: str, **arguments: None) -> object:
    """The method is looked up on the type, so that a class is not taken for one of its instances."""
    return getattr(value, method)(**arguments) if hasattr(type(value), method) else None
