"""The sample sentences as feature dicts."""

from samples import TEST_WORDS, WORDS


def dicts(sentences):
    return [
        [
            {
                "bias": 1.0,
                "word": word,
                "tag": {"now": tag, "before": rows[t - 1][1] if t else "-"},
                "ends": [word[-2:]],
                "long": len(word) > 6,
            }
            for t, (word, tag) in enumerate(rows)
        ]
        for rows in sentences
    ]


DICTS = dicts(WORDS)
TEST_DICTS = dicts(TEST_WORDS)
