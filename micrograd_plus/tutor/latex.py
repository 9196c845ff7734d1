"""Text and numbers in LaTeX, as MathJax, KaTeX and TeX itself read it."""

import re
import unicodedata
from itertools import groupby

# The three disagree about escapes inside \text, so these characters are written outside it, as maths.
_SPECIAL = {
    "\\": r"\backslash ", "<": "{<}", ">": "{>}",
    "|": r"{\vert}", "×": r"{\times}", "…": r"{\ldots}", "^": r"\hat{\ }", "~": r"{\sim}", "\n": r"\ ",
    **{sign: "\\" + sign for sign in "_$&%#{}"},
}  # fmt: skip
# TeX itself has no Greek, raised or lowered letters in its text fonts. Those that look like Latin ones have no command.
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon"
_GREEK += " phi chi psi omega"
_SPECIAL |= {chr(ord("α") + i): rf"\{name} " if name != "-" else "o" for i, name in enumerate(_GREEK.split())}
_SPECIAL |= {
    sign: rf"\{unicodedata.name(sign).split()[-1].title().replace('Lamda', 'Lambda')} " for sign in "ΓΔΘΛΞΠΣΥΦΨΩ"
}
_SPECIAL |= {sign: rf"\text{{{twin}}}" for sign, twin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX")}
_SPECIAL |= {"∂": r"\partial ", "∇": r"\nabla ", "′": "{}'", "−": "{-}", "·": r"{\cdot}", "µ": r"\mu ", "ℓ": r"\ell "}
_SPECIAL |= {"ϵ": r"\epsilon ", "ϕ": r"\phi ", "ϑ": r"\vartheta ", "ŷ": r"\hat{y}", "\u2068": "", "\u2069": ""}
_SCRIPTS = {"<sub>": "_", "<super>": "^"}


def text(words: str) -> str:
    parts: list[str] = []
    for is_plain, run in groupby(words, key=lambda sign: _as_maths(sign) is None):
        signs = "".join(run)
        parts += [rf"\text{{{signs}}}"] if is_plain else filter(None, map(_as_maths, signs))
    return "".join(parts)


def _as_maths(sign: str) -> str | None:
    if script := _SCRIPTS.get(unicodedata.decomposition(sign).partition(" ")[0]):
        return f"{{}}{script}{{{text(unicodedata.normalize('NFKC', sign))}}}"
    return _SPECIAL.get(sign)


def number(shown: str) -> str:
    shown = re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", shown)
    return shown.replace("inf", r"\infty ").replace("nan", r"\text{nan}")


def lines(rows: list[str]) -> str:
    return r"\begin{array}{l} " + r" \\[3pt] ".join(rows) + r" \end{array}"
