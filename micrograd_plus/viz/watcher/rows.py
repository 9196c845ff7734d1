"""The rows that a page shows: some for training, and after them some for validation."""

import random

from ...training.examples import Data

MOST_ROWS = 300  # of each kind
type Target = float | list[float]


class ShownRows:
    def __init__(self, training: Data, held_out: Data | None) -> None:
        self.inputs: list[list[float]] = []
        self.targets: list[Target] = []
        self.training = self._take(training)  # positions among the rows shown
        self.held_out = self._take(held_out) if held_out else range(0)
        self._totals = [len(data.examples) for data in (training, held_out) if data]

    def _take(self, data: Data) -> range:
        start, count = len(self.inputs), len(data.examples)
        for i in sorted(random.Random(0).sample(range(count), min(MOST_ROWS, count))):
            self.inputs.append(data.examples[i][: data.inputs])
            self.targets.append(data.targets[i])
        return range(start, len(self.inputs))

    def kinds(self) -> dict[str, range]:
        """What to call each kind of row, with the positions of those rows."""
        if not self.held_out:
            return {"rows": self.training}
        return {"training rows": self.training, "validation rows": self.held_out}

    def about_sample(self) -> str:
        """A sentence to add to the caption, if some rows are left out."""
        kinds = zip(self.kinds(), self._totals)
        parts = [f"{MOST_ROWS} of the {total:,} {kind}" for kind, total in kinds if total > MOST_ROWS]
        return f" The page shows and counts {' and '.join(parts)}." if parts else ""
