"""Measuring wavetile beside PyTorch on a real GPU. See docs/hopper.md."""
