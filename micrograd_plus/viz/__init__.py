"""Pictures: of graphs, of networks, of the backward pass as it runs, and plots.

May import: the engine, adapter, autodiff, data, nn, compiler, training, tutor.
"""
