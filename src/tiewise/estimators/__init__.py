"""Find coefficients, their uncertainty and the log-likelihood of a bound model."""
