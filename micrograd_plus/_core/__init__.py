"""What the rest of the library leans on, with no calculus in it."""
