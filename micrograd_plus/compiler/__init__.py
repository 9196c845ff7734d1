"""From a function on Values to straight-line Python on floats.

tracing.py   runs the function once and keeps the graph, if that is safe (watching.py, snapshot.py)
terms.py     simplifies the graph and its gradient graph
printing.py  turns one op into a Python expression; emitting.py turns terms into statements
jitted.py    wraps those statements for `jit`, and rows.py for `fit` and `predict`

No derivative rule is in here: the gradient graph comes from `calculus`.
"""
