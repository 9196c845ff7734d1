"""The labels of classes: text, or whole numbers."""

from .._core.checks import as_float
from .tables import cell_name, items


def read_labels(y: object, name: str) -> list[int | str] | None:
    """One label for each row, or None if `y` holds anything else, such as fractions or longer rows."""
    cells = [cell[0] if type(cell) in (list, tuple) and len(cell) == 1 else cell for cell in items(y, name)]
    is_text = [isinstance(cell, str) for cell in cells]
    if any(is_text):
        if not all(is_text):
            text, other = is_text.index(True), is_text.index(False)
            raise ValueError(
                f"{cell_name(y, name, text)} is the text {cells[text]!r:.40}, but {cell_name(y, name, other)} is "
                f"{cells[other]!r:.40}. Make them all text or all numbers, or drop the odd row."
            )
        return list(map(str, cells))
    labels: list[int | str] = []
    for cell in cells:
        number = as_float(cell)
        if number is None or not number.is_integer():
            return None
        labels.append(int(cell) if isinstance(cell, int) else int(number))
    return labels
