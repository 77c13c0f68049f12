"""Boards are data: a memory map in YAML, and the rules that place an image in it."""
