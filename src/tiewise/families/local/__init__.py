"""ERGMs with local dependence."""
