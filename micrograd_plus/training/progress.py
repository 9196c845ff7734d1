"""The progress bar of `fit`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(epochs: int, wanted: bool) -> Iterator[Callable[[float], None] | None]:
    """Yield a function to call with each epoch's loss, or None where nobody is watching, as in a log."""
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    if not wanted or not (in_notebook or (sys.stderr and sys.stderr.isatty())):
        yield None
        return
    from tqdm import tqdm

    # The plain text bar needs no widgets. Notebooks paint stderr red, so there it goes to stdout.
    with tqdm(total=epochs, unit="epoch", delay=0.5, file=sys.stdout if in_notebook else sys.stderr) as bar:

        def advance(loss: float) -> None:
            bar.set_postfix_str(f"loss={loss:.4g}", refresh=False)
            bar.update()

        yield advance
