"""`python -m tiewise`."""

from tiewise.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
