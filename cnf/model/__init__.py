"""The model's data and its file format."""
