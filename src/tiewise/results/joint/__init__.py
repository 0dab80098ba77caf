"""What a fit of a joint model of attributes and ties offers."""
