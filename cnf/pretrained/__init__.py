"""A frozen pretrained encoder, which gives each token a vector. Only transformer.py needs the extra."""
