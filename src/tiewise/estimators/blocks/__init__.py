"""Find the blocks of a network with a sparse stochastic block model."""
