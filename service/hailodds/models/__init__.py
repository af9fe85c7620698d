"""Model bundles, and the forecasts that they give under any priors."""
