"""What the chains need where ties have values."""
