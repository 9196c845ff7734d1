"""What the two web pages share: their frame, controls and styles, and the drawing of GIFs.

May import: viz.
"""
