"""Compiles a .pte ahead of time into calls to the kernels in firmware/aot/."""
