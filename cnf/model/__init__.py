"""A model's parts and sizes, its own file format, migrations and validation."""
