"""Ways to look at the IR: a tree, JSON and a graph."""
