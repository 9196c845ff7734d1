"""`fit` and what it takes: losses, optimizers, metrics, stopping, and a step on the engine or in compiled code.

May import: the engine, autodiff, data, nn, compiler.
"""
