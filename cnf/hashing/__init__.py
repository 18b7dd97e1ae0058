"""The keys of strings, and an index that numbers them."""
