"""A JSON record as a document. Its shape is told by what it holds, since tools differ in their names for things."""

import itertools
import numbers
from collections.abc import Iterator
from typing import Any

from cnf.corpus.annotations.document import NO_MENTIONS, Document, Mentions, Place
from cnf.corpus.annotations.offsets import GivenSpan, OffsetReader

Record = dict[str, Any]
GOLD = "gold"  # where the tagger puts the spans that came with its input
_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_NO_SPAN_KEYS = (GOLD, "tokens", "relations", "sents", "predictions")
_TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label", "tag")
_LABEL_STUDIO_KEYS = ("annotations", "completions")
_SHAPES = '{"text": ..., "spans": [{"start": 0, "end": 4, "label": "X"}]}, or "tokens" with "tags"'


def is_pair(value: Any) -> bool:
    """spaCy's tuple of a text and its annotations."""
    is_two = isinstance(value, list | tuple) and len(value) == 2
    return is_two and isinstance(value[0], str) and isinstance(value[1], dict)


def _is_list_of(kind: Any, value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kind) for item in value)


def _first_of(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if key in item), None)


def _span_fields(item: Any) -> tuple[Any, Any, Any, Any]:
    """Its start, end, label or labels, and text; None for any that it lacks."""
    if hasattr(item, "_asdict"):  # cnf.Span
        item = item._asdict()
    if isinstance(item, dict):
        start = _first_of(item, "start", "start_offset")
        end = _first_of(item, "end", "end_offset")
        return start, end, _first_of(item, "label", "labels", "type"), item.get("text")
    if isinstance(item, list | tuple) and len(item) == 3:
        return item[0], item[1], item[2], None
    return None, None, None, None


def _is_offset(value: Any) -> bool:
    return (isinstance(value, numbers.Integral) and not isinstance(value, bool)) or (
        isinstance(value, float) and value.is_integer()
    )


def given_spans(items: Any, place: Place) -> Iterator[GivenSpan]:
    if not isinstance(items, list | tuple):
        raise place.error(f"its spans must be a list, not {str(items)[:40]}")
    for item in items:
        start, end, labels, text = _span_fields(item)
        labels = labels if isinstance(labels, list) else [labels]
        if not (_is_offset(start) and _is_offset(end) and _is_list_of(str | int, labels)):
            raise place.error(
                f"the span {str(item)[:80]} needs a start and an end, which are whole numbers, and a label"
            )
        for label in map(str, labels):
            if not label.strip() or not label.replace("\xa0", " ").isprintable():
                raise place.error(f"the span from {start} to {end} has the label {label!r}")
            yield GivenSpan(int(start), int(end), label, text if isinstance(text, str) else None, place)


def _span_key(record: Record) -> str | None:
    """A usual key that has spans; else any that plainly has; else a usual one that has none."""
    usual = [key for key in _SPAN_KEYS if _is_list_of(dict | list | tuple, record.get(key))]
    if usual[:1] == ["spans"] and GOLD in record:
        return "spans"
    for key in usual:
        if record[key]:
            return key
    for key, value in record.items():
        if isinstance(value, list) and value and key not in _NO_SPAN_KEYS:
            start, end, label, _ = _span_fields(value[0])
            if _is_offset(start) and _is_offset(end) and isinstance(label, str | list):
                return key
    return usual[0] if usual else None


def _label_studio_key(record: Record) -> str | None:
    if not isinstance(record.get("data"), dict):
        return None
    return next((key for key in _LABEL_STUDIO_KEYS if _is_list_of(dict, record.get(key))), None)


def _label_studio_spans(annotations: list[Record], place: Place) -> list[Any] | None:
    """Those of the ground truth, or else of the last annotation. None if all were cancelled."""
    done = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    if not done:
        return None
    results = next((annotation for annotation in done if annotation.get("ground_truth")), done[-1]).get("result", [])
    if not _is_list_of(dict, results):
        raise place.error("an annotation has no list called result")
    return [result.get("value") for result in results if result.get("type", "labels") == "labels"]


def _text_of(record: Record, place: Place) -> str | None:
    """Label Studio has it within data, under a name that the user chose."""
    text = _first_of(record, "text", "data")
    if isinstance(text, dict):
        strings = [key for key, value in text.items() if isinstance(value, str)]
        if "text" not in strings and len(strings) != 1:
            raise place.error(f"its data has no one text, but the strings {strings}; call the annotated one text")
        return str(text["text" if "text" in strings else strings[0]])
    return text if isinstance(text, str) else None


def _token_extents(tokens: list[str], text: str) -> list[tuple[int, int]] | None:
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


def _tag_key(record: Record, place: Place) -> str | None:
    lists = [key for key, value in record.items() if key != "tokens" and _is_list_of(str | int, value)]
    fitting = [key for key in lists if record[key] and len(record[key]) == len(record["tokens"])]
    key = next((key for key in _TAG_KEYS if key in lists), fitting[0] if len(fitting) == 1 else None)
    if key is None and fitting:
        raise place.error(f"any of {', '.join(fitting)} could be the tags; call the right one tags")
    if key is None:
        return None
    tags = record[key]
    if len(tags) != len(record["tokens"]):
        raise place.error(f"it has {len(record['tokens']):,} tokens, but {key} has {len(tags):,} items")
    if not _is_list_of(str, tags):
        raise place.error(f"{key} holds numbers, which do not say where a span begins; give their names, such as B-PER")
    if not all(tag.strip() and tag.isprintable() for tag in tags):
        raise place.error(f"a label in {key} is empty, or holds a control character")
    return key


def _without(record: Record, *keys: str | None) -> Record:
    return {key: value for key, value in record.items() if key not in keys}


def _of_tokens(record: Record, text: str | None, place: Place) -> Document:
    """A token of blanks is left out, with its tag."""
    tokens = record["tokens"]
    extents = None if text is None else _token_extents(tokens, text)
    if text is None or extents is None:
        text = " ".join(tokens)
        extents = _token_extents(tokens, text) or []
    key = _tag_key(record, place)
    is_kept = [start < end for start, end in extents]
    tags = None if key is None else list(itertools.compress(record[key], is_kept))
    return Document(text, place, None, _without(record, "text", key), list(itertools.compress(extents, is_kept)), tags)


def _by_characters(span: GivenSpan, document: Document) -> GivenSpan:
    """With no text, a span counts tokens, as in what the tagger prints for columns."""
    tokens = document.tokens or []
    if not 0 <= span.start < span.end <= len(tokens):
        raise span.place.error(f"the span from {span.start} to {span.end} does not fit its {len(tokens):,} tokens")
    return span._replace(start=tokens[span.start][0], end=tokens[span.end - 1][1], text=None)


class RecordReader:
    """For the records of one file."""

    def __init__(self, offsets: str | None) -> None:
        self._offsets = OffsetReader(offsets)

    def mentions(self, text: str, items: Any, place: Place, may_be_utf_16: bool = False) -> Mentions:
        spans = list(given_spans(items, place))
        return self._offsets.mentions(text, spans, may_be_utf_16) if spans else NO_MENTIONS

    def _unannotated(self, record: Record, place: Place) -> Document:
        text = _text_of(record, place)
        tokens = record.get("tokens")
        has_tokens = tokens is not None and _is_list_of(str, tokens)
        if has_tokens and (text is None or _span_key(record) is None or _token_extents(record["tokens"], text)):
            return _of_tokens(record, text, place)
        if text is None:
            keys = ", ".join(map(str, record)) or "no keys"
            raise place.error(f"this record has no text, but {keys}; write {_SHAPES}")
        return Document(text, place, None, _without(record, "text"))

    def document(self, record: Any, place: Place) -> Document:
        if is_pair(record):
            record = {"text": record[0], **record[1]}
        if not isinstance(record, dict):
            raise place.error(f"{str(record)[:40]!r} is no record; write {_SHAPES}")
        document = self._unannotated(record, place)
        studio_key = _label_studio_key(record)
        studio_spans = _label_studio_spans(record[studio_key], place) if studio_key else None
        if record.get("answer") in ("reject", "ignore") or (studio_key and studio_spans is None):
            return document._replace(is_left_out=True, tags=None, keys=_without(record, "text"))

        key = studio_key or _span_key(record)
        if key is None:
            if record.get("spans") not in (None, {}):
                raise place.error(f"its spans are not a list of spans; write {_SHAPES}")
            is_accepted = record.get("answer") == "accept" and document.tags is None
            return document._replace(mentions=NO_MENTIONS) if is_accepted else document
        if document.tags is not None and not record[key]:
            return document
        if "text" not in record and document.tokens is not None:
            spans = [_by_characters(span, document) for span in given_spans(record[key], place)]
            mentions = self._offsets.mentions(document.text, spans, may_be_utf_16=False) if spans else NO_MENTIONS
        else:
            is_from_python = key in ("spans", "ents") or (key == "entities" and not _is_list_of(dict, record[key]))
            items = studio_spans if studio_key else record[key]
            mentions = self.mentions(document.text, items, place, may_be_utf_16=not is_from_python)
        return document._replace(mentions=mentions, tags=None, keys=_without(dict(document.keys), key))
