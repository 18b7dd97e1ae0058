"""The lines that stand, in a model exported to CRF++, for what CRF++ lacks; and the way back from them.

Start and end terms become features of the padding. A scheme's rules become one more transition feature.
"""

import itertools

import numpy as np

from cnf.features.template import EXPORTED
from cnf.hashing.keys import keys_of_lines
from cnf.labels.states import scheme_allowing
from cnf.model.data import FeatureTable, ModelData
from cnf.model.file import damaged, feature_texts
from cnf.native.arrays import Floats2, as_array
from cnf.network.chain import END, FORBIDDEN, START
from cnf.network.lattice import transition_matrices
from cnf.system.encoding import to_bytes

OURS = to_bytes(EXPORTED)
EDGE_LINES = [b"U%sstart:%%x[-1,0]" % OURS, b"U%send:%%x[1,0]" % OURS]
EDGE_FEATURES = b"U%sstart:_B-1\nU%send:_B+1\n" % (OURS, OURS)
SCHEME_LINE = b"B%sscheme" % OURS


def _take_out(table: FeatureTable, features: bytes, name: str) -> tuple[FeatureTable, Floats2]:
    """The table without these features, and their rows, which are zero for any that it lacks."""
    keys = keys_of_lines(features)
    weights = table.rows()
    rows = np.array([weights[table.keys == key].sum(axis=0) for key in keys])
    is_kept = ~np.isin(table.keys, keys)
    lines = feature_texts(table, name).split(b"\n")
    texts = b"".join(line + b"\n" for line in itertools.compress(lines, is_kept))
    return FeatureTable(table.keys[is_kept], weights[is_kept], as_array(texts), table.counts), rows


def as_before_export(model: ModelData, name: str) -> ModelData:
    """An imported model, with any added lines turned back into start and end terms and a scheme."""
    lines = model.template.split("\n")
    own_lines = [line for line in lines if to_bytes(line) not in (*EDGE_LINES, SCHEME_LINE)]
    if not model.is_imported or own_lines == lines:
        return model
    labels = len(model.states.labels)
    unigrams, edges = _take_out(model.unigrams, EDGE_FEATURES, name)
    bigrams, rules = _take_out(model.bigrams, SCHEME_LINE + b"\n", name)
    is_open = edges > FORBIDDEN / 2
    allowed = model.states.allowed.copy()
    allowed[:-1, :-1] = transition_matrices(rules, labels)[0] > FORBIDDEN / 2
    allowed[-1, :-1] = is_open[START, :labels]
    allowed[:-1, -1] = is_open[END, :labels]
    scheme = None if allowed.all() else scheme_allowing(model.states.labels, model.states.notation, allowed)
    if scheme is None and not allowed.all():
        raise damaged("its rules for transitions are those of no scheme", name)
    return model._replace(
        template="\n".join(own_lines),
        options=model.options | {"scheme": "file" if scheme else "none"},
        states=model.states._replace(allowed=allowed, scheme=scheme),
        unigrams=unigrams,
        bigrams=bigrams,
        head=np.where(is_open, edges, np.float32(0)),
    )
