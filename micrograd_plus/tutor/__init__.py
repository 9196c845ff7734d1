"""Facts about a graph, in words. `viz` draws pictures of the same facts."""
