"""The plain lowerings, one family of operators to a file. Each has a dict named OPERATORS."""
