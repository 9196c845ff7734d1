"""Correct engines in six styles, as learners write them. Each file is also mutated, token by token."""
