"""Diagrams, maps and the sounding figure."""
