"""The tools that look for mistakes and give a `Report`: in gradients, in a model that does not learn, in an engine.

May import: the engine, adapter, autodiff, nn, tutor, viz.
"""
