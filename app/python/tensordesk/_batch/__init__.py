"""A saved workspace run on other files."""
