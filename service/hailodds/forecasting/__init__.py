"""Forecasts from cases: records, columns, tables and data frames."""
