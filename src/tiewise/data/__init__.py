"""Networks, and the checks that turn tables into them."""
