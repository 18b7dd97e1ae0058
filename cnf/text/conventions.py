"""How a model's training data was cut, so that raw text can be cut in the same way."""

from typing import NamedTuple

WORDS, BLANKS, CHARACTERS = NAMED_RULES = ("words", "blanks", "characters")


class Conventions(NamedTuple):
    rule: str = WORDS  # or a regular expression that matches each token
    # For words: the ASCII marks that do not cut a token where they stand, and tokens that are not cut at all
    between_letters: str = ""
    between_digits: str = ".,:"
    before_words: str = ""
    whole: tuple[str, ...] = ("'s", "...", "--")
    # Characters that the training data wrote otherwise, and what it had for each
    foreign: str = "’‘“”"
    native: str = "''\"\""
    # A text with more tokens is cut into sentences.
    longest_uncut: int = 0
