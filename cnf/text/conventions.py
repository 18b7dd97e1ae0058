"""How a model's training data was cut, so that raw text can be cut in the same way."""

from typing import NamedTuple

WORDS, BLANKS, CHARACTERS = ("words", "blanks", "characters")


class Conventions(NamedTuple):
    rule: str = WORDS  # or a regular expression that matches each token
    # For words: the ASCII marks that do not cut a token where they stand, and tokens that are not cut at all
    between_letters: str = "'-"
    between_digits: str = ".,:"
    before_words: str = ""
    whole: tuple[str, ...] = ("'d", "'ll", "'m", "'re", "'s", "'ve", "--", "...", "n't")
    # Characters that the training data wrote otherwise, and what it had for each
    foreign: str = "’‘“”"
    native: str = "''\"\""
    cuts_sentences: bool = True
    cuts_at_blanks: bool = False  # for a segmenter, whose words never go across one
