"""Trainers. They see weights and gradients, never files."""
