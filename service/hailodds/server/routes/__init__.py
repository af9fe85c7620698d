"""The routes, by feature."""
