import random
import unicodedata

import numpy as np
import pytest

from cnf.text.conventions import Conventions
from cnf.text.learning import CorpusHabits
from cnf.text.tokeniser import Tokeniser, as_kernel_text


def cut(text, conventions=Conventions()):  # noqa: B008
    """The tokens' extents, and whether each starts a sentence."""
    tokeniser = Tokeniser(conventions)
    seen = as_kernel_text(tokeniser.as_in_training(text + "\n"))
    tokens = tokeniser.tokens([text], seen)
    count = len(tokens.starts)
    starts = tokeniser.sentence_starts(seen, tokens, np.array([0, count]), may_cut=np.array([True]))
    return list(zip(*tokens, strict=True)), np.isin(np.arange(count), starts[1:])


def shown(text, conventions=Conventions()):  # noqa: B008
    extents, starts = cut(text, conventions)
    return " ".join(
        "|" * int(is_start) + text[slice(*extent)] for extent, is_start in zip(extents, starts, strict=True)
    )


def learned(corpus):
    habits = CorpusHabits()
    for sentence in corpus.split("\n"):
        words = list(dict.fromkeys(sentence.split()))
        ids = np.array([words.index(word) for word in sentence.split()])
        habits.add(words, ids, np.array([0, len(ids)]))
    return habits.conventions(None)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't add 1,000.5 g of sea-salt/pepper...", "Do n't add 1,000.5 g of sea-salt / pepper ..."),
        ("Zoe\u0308's café", "Zoe\u0308 's café"),
        ("👩🏽‍🚒🇧🇷🇵🇹1️⃣", "👩🏽‍🚒 🇧🇷 🇵🇹 1️⃣"),
        ("共同2001年、タワーへ", "共 同 2001 年 、 タ ワ ー へ"),
        ("น้ำดี", "น้ำ ดี"),
        ("हिन्दी 한국어 می\u200cروم", "हिन्दी 한국어 می\u200cروم"),
        ("(see https://example.org/a?b=1).", "( see https://example.org/a?b=1 ) ."),
        ('He left. "Why?" she asked. Mr. J. Ash knew.', 'He left . |" Why ? " she asked . |Mr . J . Ash knew .'),
        ("- Ash won - Birch lost", "- |Ash won - Birch lost"),
        ("好。”对\n\nA title\nand more", "好 。 ” |对 |A title and more"),
    ],
)
def test_words(text, tokens):
    assert shown(text) == tokens


@pytest.mark.parametrize(
    ("rule", "tokens"),
    [("blanks", "ab-e\u0301, 12"), ("characters", "a b - e\u0301 , 1 2"), (r"[a-z]+|\d", "ab - e \u0301, 1 2")],
)
def test_other_rules(rule, tokens):
    assert shown("ab-e\u0301, 12", Conventions(rule)) == tokens


@pytest.mark.parametrize(
    ("corpus", "tokens"),
    [
        ("Mr. Ash does n't like the U.S. 's well-known ways", "Mr. Ash do n't see Jo ’s U.K. sea-side , l'île"),
        (
            "Mr . Ash doesn't like it's well - known - or old - ways - at - all",
            "Mr . Ash don't see Jo’s U . K . sea - side , l'île",
        ),
        ("l' eau et l' air d' ici", "Mr . Ash don't see Jo’s U . K . sea-side , l' île"),
    ],
)
def test_text_is_cut_as_the_corpus_was(corpus, tokens):
    assert shown("Mr. Ash don't see Jo’s U.K. sea-side, l'île", learned(corpus)) == tokens


def test_a_corpus_of_chinese_words_lends_its_vocabulary():
    assert shown("我们在北京大学读书吗", learned("我们 在 北京 大学 读书")) == "我们 在 北京 大学 读书 吗"


def test_a_corpus_of_characters_and_its_forms():
    conventions = learned("共 同 １ ９ ９ ８ 年 ，")
    assert conventions.rule == "characters"
    assert Tokeniser(conventions).as_in_training("1998年,") == "１９９８年，"


@pytest.mark.parametrize("seed", range(20))
def test_any_text_is_covered_in_order(seed):
    rng = random.Random(seed)
    tricky = "aZn't’.:/@-, \t\n\r\0\xa0\u200d\u0301\ufe0f\u2028\ud800\U0001f1e7\U0001f600\U0001f3fd共ก。1"
    rules = [Conventions(), Conventions("blanks"), Conventions("characters"), Conventions(r"\w*|\s.")]
    rules.append(learned("Mr. @a do n't l' 's U.S. a-b 1,2 :/"))
    for _ in range(50):
        size = rng.randrange(30)
        text = "".join(rng.choice(tricky) if rng.random() < 0.9 else chr(rng.randrange(0x110000)) for _ in range(size))
        for conventions in rules:
            extents, _ = cut(text, conventions)
            edges = [0, *(edge for extent in extents for edge in extent), len(text)]
            assert edges == sorted(edges)
            assert all(start < end and not any(map(str.isspace, text[start:end])) for start, end in extents)
            assert "".join(text[start:end] for start, end in extents) == "".join(text.split())
            if conventions.rule in ("words", "characters"):
                starts = [start for start, _ in extents if start and not text[start - 1].isspace()]
                assert not any(unicodedata.category(text[start]) == "Mn" for start in starts)
