"""Models to files and to PyTorch, and back."""
