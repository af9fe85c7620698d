"""A finished bundle on other cases: how well it does there, why, and how to mend it."""
