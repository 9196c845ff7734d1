"""`watch`: a page that shows a model as it learns.

May import: the engine, data, nn, compiler, training, tutor, viz.
"""
