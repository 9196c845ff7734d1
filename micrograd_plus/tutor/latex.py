"""Text and numbers in LaTeX, as MathJax, KaTeX and TeX itself read it."""

import re

# The three disagree about escapes inside \text, so these characters are written outside it, as maths.
_SPECIAL = {
    "\\": r"\backslash ", "<": "{<}", ">": "{>}",
    "|": r"{\vert}", "×": r"{\times}", "…": r"{\ldots}", "^": r"\hat{\ }", "~": r"{\sim}", "\n": r"\ ",
    **{sign: "\\" + sign for sign in "_$&%#{}"},
}  # fmt: skip
_SPLIT = re.compile(f"([{re.escape(''.join(_SPECIAL))}])")


def text(words: str) -> str:
    return "".join(_SPECIAL.get(part) or rf"\text{{{part}}}" for part in _SPLIT.split(words) if part)


def number(shown: str) -> str:
    shown = re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", shown)
    return shown.replace("inf", r"\infty ").replace("nan", r"\text{nan}")


def lines(rows: list[str]) -> str:
    return r"\begin{array}{l} " + r" \\[3pt] ".join(rows) + r" \end{array}"
