"""Verifying files and frames: from named columns and variables to the engine's arrays."""
