"""A file for each format of data. base.py says what a format does, and corpus/reader.py chooses one."""
