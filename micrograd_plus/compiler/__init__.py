"""From a function on Values to straight-line Python on floats.

Is it safe to trace?   watching.py (what a run does); snapshot.py, reading.py, kinds.py (what it can reach)
Trace it               tracing.py, shapes.py
Simplify               terms.py
Write Python           printing.py (one op), emitting.py (statements)
Use it                 jitted.py, calls.py for `jit`; rows.py, epochs.py for `fit` and `predict`

No derivative rule is in here: the gradient graph comes from `calculus`.
"""
