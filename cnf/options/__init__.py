"""The options that shape a model or its training."""
