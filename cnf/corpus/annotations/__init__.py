"""Texts with spans at character offsets, as annotation tools export them."""
