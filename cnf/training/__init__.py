"""One training run: from data and options to a model."""
