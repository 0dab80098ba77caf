"""The one result object, and what can be done with it."""
