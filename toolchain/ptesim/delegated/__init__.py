"""Runs a `tosa` or `vgf` test file on this machine. Importing it loads no torch."""
