"""Derivatives as more graph, so that they nest and can be trained through. Start at `transforms.py`.

transforms.py  `grad` and its kin
chain_rule.py  the chain rule on Values
calling.py     calls the user's function on fresh nodes
watcher.py     sees who takes a bare number out of those nodes
cuts.py        finds out whether such a number cuts the graph
snapshot.py    puts back what that check changes
safeguards.py  the other ways to a wrong derivative
pytree.py      nested containers; `layout.py` arranges a Jacobian in them, and `to_floats.py` takes the Values out
primitive.py   ops of the user's own

May import: the engine.
"""
