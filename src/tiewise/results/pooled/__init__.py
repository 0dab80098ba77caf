"""Results for models of several networks: the waves of a panel, or a sample of networks."""
