"""Column files in and out, in blocks; label schemes."""
