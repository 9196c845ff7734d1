"""How the tools see a graph and its backward pass, whether it is made of our Values or of a learner's own.

`adapt` gives an `Adapter`. The nodes of a foreign graph are proxies, which are Values, so the tools need only one path.

May import: the engine.
"""
