"""What can be said of a network without a model: its counts, its mixing and its drawing."""
