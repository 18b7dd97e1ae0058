"""CRF++'s two model formats, in and out."""
