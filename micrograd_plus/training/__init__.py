"""Everything that it takes to train a model: losses, optimizers, data and `fit`."""
