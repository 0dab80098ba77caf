"""One file a family. Each has a dict of its studies by name, `STUDIES`."""
