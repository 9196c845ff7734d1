"""Runs a learner's program inside Pyodide, and reports what a notebook would show for it."""
