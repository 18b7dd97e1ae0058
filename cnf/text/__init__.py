"""Raw text cut into tokens and sentences."""
