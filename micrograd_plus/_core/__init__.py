"""What the engine needs but a student need not read: careful float arithmetic, checks on arguments, hooks, observers,
micrograd's attributes, pickling, and the wording of errors.

May import: ops.
"""
