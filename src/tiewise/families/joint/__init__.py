"""Joint models of attributes and ties, and their special case on a fixed network."""
