"""From a template and a block of tokens to row numbers. Strings stop here."""
