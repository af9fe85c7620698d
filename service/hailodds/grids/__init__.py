"""Model files as columns, their predictors by a compiled kernel, and CF output."""
