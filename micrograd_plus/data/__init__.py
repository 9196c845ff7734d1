"""Tables of numbers: reading, making and scaling them."""
