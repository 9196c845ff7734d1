"""`save` and `load`: readable JSON, exact to the bit. Nothing in a file is ever run."""

import errno
import json
import os
import re
import secrets
import shutil
from pathlib import Path
from typing import Any

from .records import MAX_DEPTH, BadRecord, Reader, Writer

FORMAT, VERSION = "micrograd_plus", 2
MAX_BYTES = 64 * 2**20  # some three million weights


def save(thing: Any, path: str | os.PathLike[str]) -> None:
    """Write models, scalers, a History or plain data. If anything goes wrong, an older file stays as it was.

    >>> import tempfile
    >>> from micrograd_plus import MLP
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save({"model": MLP(2, [1])}, f"{folder}/model.json")
    ...     load(f"{folder}/model.json")
    {'model': MLP of [Layer of [LinearNeuron(2)]]}
    """
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError("The path comes second, as in save(model, 'model.json').")
    try:
        record = Writer().record(thing, name := type(thing).__name__)
        Reader().thing(record, name)  # never write what could not be read
    except BadRecord as problem:
        raise ValueError(f"Nothing was saved: {problem}") from None
    text = json.dumps({"format": FORMAT, "version": VERSION, "content": record}, indent=2)
    data = re.sub(r'\[\n[^\[\]{}"]*\]', lambda numbers: f"[{' '.join(numbers[0][1:-1].split())}]", text + "\n").encode()
    if len(data) > MAX_BYTES:
        raise ValueError(f"Nothing was saved: the file would be over the limit of {MAX_BYTES >> 20} MiB. Use to_torch.")
    _replace(Path(path).expanduser().resolve(), data)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote.

    >>> load("no-such-file.json")
    Traceback (most recent call last):
    FileNotFoundError: [Errno 2] No such file or directory: 'no-such-file.json'
    """
    with Path(path).expanduser().open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        return Reader().thing(_content(data), "content")
    except ValueError as problem:
        raise ValueError(f"Cannot load {os.fspath(path)}: {problem}") from None


def _content(data: bytes) -> Any:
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


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, thing in pairs:
        if name in fields:
            raise ValueError(f"the field {name!r:.40} stands twice in one object. Remove one of them.")
        fields[name] = thing
    return fields


def _replace(target: Path, data: bytes) -> None:
    """Write beside the target and then rename, so that the target is always either the old file or the new."""
    if target.exists() and not os.access(target, os.W_OK):  # renaming would ask only the folder
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
    draft = target.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        draft.unlink(missing_ok=True)
