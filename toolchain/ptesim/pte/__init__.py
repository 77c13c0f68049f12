"""A .pte read into plain records, without torch."""
