"""Compiled kernels. They take and return arrays."""
