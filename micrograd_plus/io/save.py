"""`save`: writes readable JSON, exact to the bit."""

import errno
import json
import os
import re
import secrets
import shutil
from pathlib import Path

from .schema import FORMAT, MAX_BYTES, VERSION, Reader, Writer


def save(content: object, path: str | os.PathLike[str]) -> None:
    """Write models, scalers, a History or plain data. If anything goes wrong, an older file stays as it was.

    >>> import tempfile
    >>> from micrograd_plus import MLP, load
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save({"model": MLP(2, [1])}, f"{folder}/model.json")
    ...     print(load(f"{folder}/model.json"))
    {'model': MLP of [Layer of [LinearNeuron(2)]]}
    """
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError("The path comes second, as in save(model, 'model.json').")
    try:
        record = Writer().write(content, name := type(content).__name__)
        Reader().read(record, name)  # never write what could not be read
    except ValueError as problem:
        raise ValueError(f"Nothing was saved: {problem}") from None
    text = json.dumps({"format": FORMAT, "version": VERSION, "content": record}, indent=2)
    data = re.sub(r'\[\n[^\[\]{}"]*\]', lambda numbers: f"[{' '.join(numbers[0][1:-1].split())}]", text + "\n").encode()
    if len(data) > MAX_BYTES:
        raise ValueError(f"Nothing was saved: the file would be over the limit of {MAX_BYTES >> 20} MiB. Use to_torch.")
    _replace(Path(path).expanduser().resolve(), data)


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
