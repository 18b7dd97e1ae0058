"""Models on disk, in our format or either of CRF++'s."""
