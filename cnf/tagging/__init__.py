"""A model applied to tables: labels, spans, probabilities, explanations, and what the tagger prints."""
