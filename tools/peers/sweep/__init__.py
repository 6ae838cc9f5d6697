"""Finds each peer's fastest settings for a list of bf16 GEMMs."""
