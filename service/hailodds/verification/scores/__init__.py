"""Families of scores: what each sums over the cases, and how its sums become scores."""
