"""The Sphinx extensions that make the manual and the course from `docs/`, `notebooks/` and the docstrings.

The pages are plain Markdown that reads well in the repository. What only the site has is declared in HTML comments,
which CONTRIBUTING.md lists.
"""

from pathlib import Path

SITE = Path(__file__).resolve().parent.parent
ROOT = SITE.parent
