"""Proximity cases: a sounding or a model's column, with the largest hail reported near it."""
