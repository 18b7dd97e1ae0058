"""The mention detector: a classifier of every short span."""
