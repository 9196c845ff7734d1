"""What the checks give back."""

import textwrap
from dataclasses import dataclass, field

from ..tutor.notation import counted, in_ascii


@dataclass(frozen=True)
class Finding:
    """One mistake: a short `kind` for programs, and a `message` for people.

    >>> print(Finding("dead-relu", "It is off for every row."))
    [dead-relu] It is off for every row.
    """

    kind: str
    message: str

    def __str__(self) -> str:
        first, *rest = in_ascii(f"[{self.kind}] {self.message}").split("\n")
        return "\n".join([textwrap.fill(first, 100, subsequent_indent="  ", break_long_words=False), *rest])


@dataclass(repr=False)
class Report:
    """The result of a check. It is true, and `ok`, if there are no `findings`. `summary` says what was checked.

    >>> bool(Report([], "Checked 2 gradients."))
    True
    """

    findings: list[Finding] = field(default_factory=list)
    summary: str = ""
    ops: dict[str, str] = field(default_factory=dict)  # from check_engine: "passed", "failed" or "missing"
    is_partial: bool = False  # whether some of the usual checks could not be made

    @property
    def ok(self) -> bool:
        """Whether there are no findings."""
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        if not self.findings:
            return textwrap.fill(f"{self._all_clear()} {self.summary}", 100)
        verdict = f"{counted(len(self.findings), 'problem')} found."
        return "\n".join([verdict, *map(str, self.findings), *textwrap.wrap(self.summary, 100)])

    def _all_clear(self) -> str:
        return "No problem found in what could be checked." if self.is_partial else "No problem found."
