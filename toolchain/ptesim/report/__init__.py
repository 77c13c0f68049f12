"""Presents results: in the terminal, as JSON, as JUnit XML and as HTML."""
