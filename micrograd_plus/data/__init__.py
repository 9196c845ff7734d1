"""Tables of numbers: reading what users bring, the lessons' data sets, and the scalers.

May import: the engine.
"""
