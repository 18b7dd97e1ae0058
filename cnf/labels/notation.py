"""The one reading of labels: how a file writes spans, decided from its labels as a whole.

Other code works on standard labels, such as O and B-PER. A `Notation` translates to those and back.
"""

import functools
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from cnf.labels.partial import ANY
from cnf.labels.schemes import SCHEMES, join_label
from cnf.labels.spans import Role, split_label

# The kinds of notation
ROLES = "roles"  # B-PER, per_b
OPENERS = "openers"  # GROBID's: I-<x> opens a span, and <x> goes on with it
RUNS = "runs"  # neighbours with the same label are one span
CLASSES = "classes"  # each token stands by itself
KINDS = (ROLES, OPENERS, RUNS, CLASSES)

DOCUMENT_START = b"-DOCSTART-"  # the label of such a row, where it has no other
_OUTSIDE_MARKS = (b"O", b"o", b"0")
_GROBID_OUTSIDE = b"<other>"
_OPENER = b"I-"
_PREFIXED = re.compile(rb"(?P<letter>[BIMELSUO])(?:(?P<joint>[-_])(?P<type>.*))?", re.IGNORECASE | re.DOTALL)
_SUFFIXED = re.compile(rb"(?:(?P<type>.*)(?P<joint>[-_]))?(?P<letter>[BIMELSUO])", re.IGNORECASE | re.DOTALL)
_BRACKETED = re.compile(rb"[][](?:-(?P<type>.*))?")  # conlleval's spans of one token
_PUNCTUATION = re.compile(rb"[^A-Za-z0-9\x80-\xff]*")
# O or o is a letter like any other among more lone letters than these.
_MOST_LETTERS_BESIDE = {b"O": 3, b"o": 0}
_REMEMBERED_LABELS = 4096
_RARE = 0.01  # of the tokens


class Notation(NamedTuple):
    kind: str = ROLES
    outsides: tuple[bytes, ...] = (b"O",)  # the commonest first
    # How roles are written
    is_suffix: bool = False
    joint: bytes = b"-"
    is_lower: bool = False

    def _role_in(self, label: bytes) -> re.Match[bytes] | None:
        usual, other = (_SUFFIXED, _PREFIXED) if self.is_suffix else (_PREFIXED, _SUFFIXED)
        return usual.fullmatch(label) or other.fullmatch(label)

    def is_outside(self, label: bytes) -> bool:
        if label in self.outsides:
            return True
        if self.kind == ROLES:
            is_mark = _PUNCTUATION.fullmatch(label) and label != ANY and not _BRACKETED.fullmatch(label)
            return bool(is_mark) or label in (*_OUTSIDE_MARKS, DOCUMENT_START)
        return bool(self.outsides) and label in (b"O", DOCUMENT_START)

    def lacks_role(self, label: bytes) -> bool:
        """Whether the label has no role although the others have. Beside an outside label it is read as a run."""
        return self.kind == ROLES and not (self.is_outside(label) or self._role_in(label))

    @functools.lru_cache(_REMEMBERED_LABELS)  # noqa: B019 (a notation is a small value)
    def standard(self, label: bytes) -> bytes:
        if self.is_outside(label):
            return b"O"
        if self.kind == CLASSES:
            return b"S-" + label
        if self.kind == OPENERS and label.startswith(_OPENER):
            kind = label.removeprefix(_OPENER)
            return join_label(ord("O" if kind in self.outsides else "B"), kind)
        if self.kind == ROLES and (role := self._role_in(label)):
            return join_label(ord(role["letter"].upper()), role["type"] or b"")
        if self.kind == ROLES and (bracket := _BRACKETED.fullmatch(label)):
            return join_label(ord("S"), bracket["type"] or b"")
        stands_alone = self.kind == ROLES and not self.outsides
        return (b"S-" if stands_alone else b"I-") + label

    def spelled(self, standard: bytes) -> bytes:
        """A standard label as this notation writes it."""
        letter, _, kind = standard.partition(b"-")
        if standard == b"O":
            return self.outsides[0] if self.outsides else standard
        if self.kind == OPENERS and letter != b"I":
            return _OPENER + kind
        if self.kind != ROLES:
            return kind
        if self.is_lower:
            letter = letter.lower()
        if not kind:
            return letter
        return kind + self.joint + letter if self.is_suffix else letter + self.joint + kind

    def respelled(self, label: bytes) -> bytes:
        """The usual one of the labels that mean the same."""
        return label if self.lacks_role(label) else self.spelled(self.standard(label))

    def split(self, label: bytes) -> tuple[Role, bytes]:
        """Its role, and the type of its spans."""
        return split_label(self.standard(label))


STANDARD = Notation()
LabelCounts = Mapping[bytes, int]  # the tokens that have each label


def _is_one_of_a_series(mark: bytes, counts: LabelCounts) -> bool:
    """Whether 0 is one of several numbers, or O one of the alphabet."""
    others = [label for label in counts if label not in _OUTSIDE_MARKS]
    if mark == b"0":
        return any(label.isdigit() for label in others)
    return sum(len(label) == 1 and label.isalpha() for label in others) > _MOST_LETTERS_BESIDE[mark]


def _commonest_first(labels: list[bytes], counts: LabelCounts) -> tuple[bytes, ...]:
    return tuple(sorted(labels, key=lambda label: (-counts[label], label)))


def _letters(roles: Mapping[bytes, re.Match[bytes]]) -> set[int]:
    return {ord(role["letter"].upper()) for role in roles.values()}


def _are_lone_roles(roles: Mapping[bytes, re.Match[bytes]], counts: LabelCounts) -> bool:
    """Letters with no type must be those of one scheme, and all the labels but for a rare slip."""
    slips = sum(tokens for label, tokens in counts.items() if label not in roles)
    letters = _letters(roles)
    is_scheme = any(letters <= set(scheme.letters) for scheme in SCHEMES)
    return is_scheme and bool(letters & set(b"BI")) and slips <= _RARE * sum(counts.values())


def _are_typed_roles(roles: Mapping[bytes, re.Match[bytes]], counts: LabelCounts) -> bool:
    """Most labels or most tokens must have one. Without B or I, as in E-MAIL or size-S, all must be like S-PER."""
    if not _letters(roles) & set(b"BI"):
        return all(label in roles and STANDARD.respelled(label) == label for label in counts)
    types = {role["type"] for role in roles.values()}
    fitting = [label for label in counts if label in roles or label in types]
    return len(fitting) > len(counts) / 2 or sum(counts[label] for label in fitting) > sum(counts.values()) / 2


def _roles_on_one_side(counts: LabelCounts, is_suffix: bool) -> dict[bytes, re.Match[bytes]]:
    """The labels with a role on that side, if they show that the file has roles. `counts` has no outside label."""
    pattern = _SUFFIXED if is_suffix else _PREFIXED
    roles = {label: role for label in counts if (role := pattern.fullmatch(label))}
    is_typed = any(role["type"] for role in roles.values())
    are_roles = _are_typed_roles if is_typed else _are_lone_roles
    return roles if are_roles(roles, counts) else {}


def _outside_beside_roles(counts: LabelCounts) -> tuple[bytes, ...]:
    """Failing O, o and 0, the commonest label with no role: a word such as OTHER, or a mark such as _."""
    if marks := [label for label in counts if label in _OUTSIDE_MARKS]:
        return _commonest_first(marks, counts)
    others = [label for label in counts if STANDARD.lacks_role(label) or STANDARD.is_outside(label)]
    for label in _commonest_first([label for label in others if label != ANY], counts)[:1]:
        is_type = any(STANDARD.split(other)[1] == label for other in counts if other not in others)
        is_letter = len(label) == 1 and label.isalpha()
        if counts[label] > max(1, _RARE * sum(counts.values())) and not is_type and not is_letter:
            return (label,)
    return ()


def _with_roles(counts: LabelCounts) -> Notation | None:
    if set(counts) <= set(_OUTSIDE_MARKS):
        return Notation(ROLES, _commonest_first(list(counts), counts)[:1] or STANDARD.outsides)
    outsides = _outside_beside_roles(counts)
    inside = {label: tokens for label, tokens in counts.items() if label not in outsides}
    prefixed = _roles_on_one_side(inside, is_suffix=False)
    suffixed = _roles_on_one_side(inside, is_suffix=True)
    # Of E-B and E-I, both sides could be the role.
    is_suffix = (len(suffixed), len(_letters(suffixed))) > (len(prefixed), len(_letters(prefixed)))
    roles = suffixed if is_suffix else prefixed
    if not roles:
        return None

    spellings: Counter[tuple[bytes, bool]] = Counter()
    for label in sorted(roles):
        spellings[roles[label]["joint"] or b"-", roles[label]["letter"].islower()] += counts[label]
    ((joint, is_lower), _), *_ = spellings.most_common()
    return Notation(ROLES, outsides[:1] or (b"o" if is_lower else b"O",), is_suffix, joint, is_lower)


def _has_openers(counts: LabelCounts) -> bool:
    """Whether the labels are I-x and x, with no other role. A rare x among many I-x is a slip."""
    opened = {label.removeprefix(_OPENER) for label in counts if label.startswith(_OPENER)}
    plain = [label for label in counts if not label.startswith(_OPENER) and label not in _OUTSIDE_MARKS]
    going_on = sum(counts[label] for label in plain if label in opened or label.startswith(b"<"))
    has_other_roles = any(label.startswith((b"B-", b"E-")) for label in plain)
    return bool(opened) and not has_other_roles and going_on > _RARE * sum(counts.values())


def notation_of(counts: LabelCounts, has_runs: bool = False, has_outside: bool = False) -> Notation:
    """`has_runs` is --scheme io. `has_outside` says that O is outside, whatever the other labels are."""
    counts = {label: tokens for label, tokens in counts.items() if label != DOCUMENT_START}
    marks = [mark for mark in _OUTSIDE_MARKS if mark in counts and not _is_one_of_a_series(mark, counts)]
    if _GROBID_OUTSIDE in counts or _OPENER + _GROBID_OUTSIDE in counts:
        marks.append(_GROBID_OUTSIDE)
    if has_outside and b"O" not in marks:
        marks.append(b"O")
    outsides = _commonest_first(marks, Counter(counts))
    if _has_openers(counts):
        return Notation(OPENERS, outsides)
    if notation := _with_roles(counts):
        return notation
    return Notation(RUNS if outsides or has_runs else CLASSES, outsides)


def notation_of_names(labels: list[bytes]) -> Notation:
    """For a model that has its labels, but no counts of them."""
    return notation_of(dict.fromkeys(labels, 1))
