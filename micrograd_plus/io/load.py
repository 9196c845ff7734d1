"""`load`: reads what `save` wrote. Nothing in a file is ever run."""

import json
import os
from pathlib import Path
from typing import Any

from .schema import FORMAT, MAX_BYTES, MAX_DEPTH, VERSION, Reader


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote.

    >>> load("no-such-file.json")
    Traceback (most recent call last):
    FileNotFoundError: [Errno 2] No such file or directory: 'no-such-file.json'
    """
    with Path(path).expanduser().open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        return Reader().read(_content(data), "content")
    except ValueError as problem:
        raise ValueError(f"Cannot load {os.fspath(path)}: {problem}") from None


def _content(data: bytes) -> object:
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MiB.")
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text, so not as save() wrote it. A pickle or a PyTorch file?") from None
    except json.JSONDecodeError as error:
        whole = error.doc.count("{") <= error.doc.count("}") and error.doc.strip()
        cause = "it is not valid JSON" if whole else "it is cut short, so copy or save it again"
        raise ValueError(f"{cause} (line {error.lineno}, column {error.colno}: {error.msg}).") from None
    except RecursionError:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep.") from None
    if type(document) is not dict or document.get("format") != FORMAT:
        raise ValueError(f'it is JSON, but not from save(): it does not say "format": "{FORMAT}".')
    version: Any = document.get("version")
    if type(version) not in (int, float) or not version >= 1:
        raise ValueError('its "version" is missing, or is not a number from 1 up.')
    if version not in range(1, VERSION + 1):  # each so far has only added records and fields
        raise ValueError(
            f"it has format version {version}, and this release reads 1 to {VERSION}. Upgrade micrograd_plus."
        )
    if "content" not in document:
        raise ValueError('it has no "content".')
    return document["content"]


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the field {name!r:.40} stands twice in one object. Remove one of them.")
        fields[name] = value
    return fields
