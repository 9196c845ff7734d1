"""`play`: a page that walks through the forward and the backward pass.

May import: the engine, tutor, viz.
"""
