"""Models to files and to PyTorch, and back. It knows a layer by the fields that the layer declares.

May import: the engine, data, nn, training.
"""
