"""Compares the timing model with measured kernels, and fits its parameters."""
