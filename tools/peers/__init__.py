"""Turns kernels that others wrote into launch descriptions."""
