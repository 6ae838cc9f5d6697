"""Launch descriptions for the assembly kernels in a git repository of AITER."""
