"""R's expression syntax: text to a tree, and a tree to values. Nothing here knows what a term is."""
