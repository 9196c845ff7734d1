"""Text for people to read."""


class Text(str):
    """A string that a notebook or a prompt shows as it would be printed."""

    def __repr__(self) -> str:
        return str(self)
