"""Files and lists in, as tables of whole sentences, and rows out."""
