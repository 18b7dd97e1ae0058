"""The mathematics over arrays, each backward pass beside its forward pass."""
