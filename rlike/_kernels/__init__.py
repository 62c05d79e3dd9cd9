"""Compiled kernels. They take and return arrays, and import only numba and numpy."""
