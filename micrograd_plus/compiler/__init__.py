"""From a function on Values to straight-line Python on floats.

Is it safe to trace?   allowed.py (what is known to be safe), snapshot.py (all that a function can reach)
Trace it               tracing.py
Simplify               terms.py
Write Python           emitting.py
Use it in `jit`        jitted.py, pacing.py (when to compile), variants.py (for which arguments), stages.py, calls.py
Use it in `fit`        rows.py (also for `predict`), epochs.py

No derivative rule is in here: the gradient graph comes from `calculus`.
"""
