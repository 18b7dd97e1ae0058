"""Values for the `scoring` of scikit-learn's searches, by the names that sklearn_crfsuite.scorers gives them."""

from cnf.metrics import flat_accuracy_score, sequence_accuracy_score

# isort: split
from sklearn.metrics import make_scorer  # only now, as cnf.scikit explains what to do if it is missing

flat_accuracy = make_scorer(flat_accuracy_score)
sequence_accuracy = make_scorer(sequence_accuracy_score)
