"""What a fit of valued ties does differently."""
