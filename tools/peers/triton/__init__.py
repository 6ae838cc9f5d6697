"""Triton programs, compiled without a GPU into launch descriptions."""
