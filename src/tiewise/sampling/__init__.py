"""Draw networks from a model: chains, their tuning, and the threads that run them."""
