"""Records with a list of tokens, and perhaps a list of their tags."""

import itertools

from cnf.corpus.annotations.document import Document, Place
from cnf.corpus.annotations.offsets import GivenSpan
from cnf.corpus.annotations.span_items import Record, is_list_of, require_label, without
from cnf.text.characters import with_spaces_before

_TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label", "tag")


def has_tokens(record: Record) -> bool:
    return is_list_of(str, record.get("tokens"))


def token_extents(tokens: list[str], text: str) -> list[tuple[int, int]] | None:
    """None unless the text is just these tokens and blanks."""
    if "".join("".join(tokens).split()) != "".join(text.split()):
        return None
    extents = []
    end = 0
    for token in map(str.strip, tokens):
        start = text.find(token, end)
        if start < 0:
            return None
        end = start + len(token)
        extents.append((start, end))
    return extents


def tag_key(record: Record, place: Place) -> str | None:
    """A usual one; or, in a record with no key for spans, the only other list of strings that is as long."""
    for key in _TAG_KEYS:
        if is_list_of(str | int, record.get(key)):
            return key
    lists = [key for key, value in without(record, "tokens").items() if value and is_list_of(str, value)]
    fitting = [] if "spans" in record else [key for key in lists if len(record[key]) == len(record["tokens"])]
    if len(fitting) > 1:
        raise place.error(f"any of {', '.join(fitting)} could be the tags; call the right one tags")
    return fitting[0] if fitting else None


def _tags(record: Record, key: str, place: Place) -> list[str]:
    tags = record[key]
    if len(tags) != len(record["tokens"]):
        raise place.error(f"it has {len(record['tokens']):,} tokens, but {key} has {len(tags):,} items")
    if not is_list_of(str, tags):
        raise place.error(f"{key} holds numbers, which do not say where a span begins; give their names, such as B-PER")
    return [require_label(tag, place) for tag in tags]


def of_tokens(record: Record, key: str | None, place: Place) -> Document:
    """`key` has the tags. A token of blanks is left out, with its tag. A text that is not the tokens' is kept aside."""
    tokens = record["tokens"]
    text = record.get("text")
    keys = without(record, "text", key)
    extents = token_extents(tokens, text) if isinstance(text, str) else None
    if not isinstance(text, str) or extents is None:
        if text is not None:
            keys["original_text"] = text
        text = "".join(tokens[:1] + with_spaces_before(tokens)[1:])
        extents = token_extents(tokens, text) or []
    is_kept = [start < end for start, end in extents]
    tags = None if key is None else list(itertools.compress(_tags(record, key, place), is_kept))
    return Document(text, place, None, keys, list(itertools.compress(extents, is_kept)), tags)


def by_characters(spans: list[GivenSpan], record: Record, tokens: list[tuple[int, int]]) -> list[GivenSpan]:
    """With no text, spans count tokens, as in what the tagger prints for columns. With one, they must plainly not."""
    starts, ends = ({extent[side] for extent in tokens} for side in range(2))
    misfit = next((span for span in spans if not 0 <= span.start < span.end <= len(tokens)), None)
    if "text" in record:
        if spans and not misfit and not any(span.start in starts and span.end in ends for span in spans):
            raise spans[0].place.error("its spans seem to count tokens, and not characters; leave its text out")
        return spans
    if misfit:
        raise misfit.place.error(
            f"the span from {misfit.start} to {misfit.end} does not fit its {len(tokens):,} tokens"
        )
    return [span._replace(start=tokens[span.start][0], end=tokens[span.end - 1][1], text=None) for span in spans]
