"""Facts about a graph, in words: names, formulas, steps and explanations. `viz` draws pictures of the same facts.

May import: the engine, adapter, compiler.
"""
