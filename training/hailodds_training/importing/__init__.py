"""Wrapping a classifier that was fitted elsewhere as a bundle."""
