"""The commands. Each parses its arguments, calls cnf.api, and prints."""
