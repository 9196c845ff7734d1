"""Run in Pyodide during the build. Compiling source is most of the time that Python takes to start in a browser."""

import importlib.util
import marshal
import sys
from zipimport import zipimporter

_UNCHECKED = (1).to_bytes(4, "little")  # PEP 552: use this bytecode without comparing it with the source


def bytecode_of_imported_stdlib() -> dict[str, bytes]:
    """The content of a .pyc file for each module imported so far, by its source's name in the library's zip."""
    compiled = {}
    for module in list(sys.modules.values()):
        spec = getattr(module, "__spec__", None)
        if spec and isinstance(spec.loader, zipimporter):
            source = spec.loader.get_data(spec.origin)
            code = compile(source, spec.origin, "exec", dont_inherit=True)
            header = importlib.util.MAGIC_NUMBER + _UNCHECKED + importlib.util.source_hash(source)
            compiled[spec.origin.removeprefix(f"{spec.loader.archive}/")] = header + marshal.dumps(code)
    return compiled
