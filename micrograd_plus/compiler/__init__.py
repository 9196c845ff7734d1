"""From a function on Values to straight-line Python on floats.

Is it safe to trace?   allowed.py (what is known to be safe), snapshot.py (all that a function can reach)
Trace it               tracing.py
Simplify               terms.py
Write Python           emitting.py
Use it                 jitted.py, stages.py and calls.py for `jit`; rows.py and epochs.py for `fit` and `predict`

No derivative rule is in here: the gradient graph comes from `calculus`.
"""
