"""Derivatives as more graph, so that they nest and can be trained through. Start at `transforms.py`.

May import: the engine.
"""
