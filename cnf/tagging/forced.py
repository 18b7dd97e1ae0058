"""Known labels, which the answer must obey."""

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.table import Table
from cnf.heads.chain.decoder import ChainDecoder
from cnf.labels.partial import ANY, allowed_by, alternatives
from cnf.network.batch import Batch
from cnf.network.chain import Choices, label_masks
from cnf.system.encoding import to_bytes, to_str


def read_choices(table: Table, batch: Batch, chain: ChainDecoder) -> Choices:
    """The states that each token's last column leaves open."""
    ids, written = read_labels(table, -1, may_be_open=True)
    labels = list(map(to_bytes, chain.labels))
    has_choices = table.format.has_choices
    if table.format.blank_label not in labels:  # the model cannot say "none", so a blank is a label not known
        written = [ANY if text == table.format.blank_label else text for text in written]
    for number, text in enumerate(written):
        unknown = set(alternatives(text, has_choices)) - set(labels)
        if unknown and text not in labels:
            cause = f"the model has no label {to_str(min(unknown))}; write ? where the label is not known"
            raise table.error(cause, int(np.argmax(ids == number)))
    choices = Choices(ids, label_masks(allowed_by(written, labels, has_choices)[:, chain.states.label_of]))
    if chain.states.scheme and (token := chain.first_impossible(batch, choices)) is not None:
        cause = f"the known labels here break {chain.states.scheme}, the model's scheme"
        raise table.error(f"{cause}; mend them, or write ?", token)
    return choices
