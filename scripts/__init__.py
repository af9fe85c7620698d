"""The maintainers' scripts, which are not in the wheel."""
