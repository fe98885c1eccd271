"""The steps of a build, their order, and the Python interface to them."""
