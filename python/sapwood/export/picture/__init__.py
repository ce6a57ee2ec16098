"""Pictures of a tree: Matplotlib figures, Graphviz and a web page, all drawn from the same cards."""
