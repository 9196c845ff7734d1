"""Pictures: of graphs, of networks, of the backward pass as it runs, and plots."""
