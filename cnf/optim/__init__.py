"""The optimisers and their steps. They see weights and deltas, and never a file."""
