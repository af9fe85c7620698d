"""Files in and out: tables of every format, JSON and NetCDF."""
