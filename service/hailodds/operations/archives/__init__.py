"""Verifying files and frames: from named columns and variables to the engine's arrays.

`scoring` plans the chunks. Nothing here names a kind: each says in `takes` what shapes it needs.
"""
