"""The progress bar of `fit`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(epochs: int, wanted: bool) -> Iterator[Callable[[list[float]], None]]:
    """Yield a function to call with the losses so far. It does nothing where nobody is watching, as in a log."""
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    if not wanted or not (in_notebook or (sys.stderr and sys.stderr.isatty())):
        yield lambda losses: None
        return
    from tqdm import tqdm

    # The plain text bar needs no widgets. Notebooks paint stderr red, so there it goes to stdout.
    with tqdm(total=epochs, unit="epoch", delay=0.5, file=sys.stdout if in_notebook else sys.stderr) as bar:

        def advance(losses: list[float]) -> None:
            bar.set_postfix_str(f"loss={losses[-1]:.4g}", refresh=False)
            bar.update(len(losses) - bar.n)

        yield advance
