import fuzzing
import pytest

ATTEMPTS = 120
# About half of the share that is accepted now. A parser that refused everything would never be tested in depth.
LEAST_ACCEPTED = {
    "data": 0.1,
    "template": 0.1,
    "vectors": 0.2,
    "conllu": 0.12,
    "scored": 0.2,
    "model": 0.06,  # only CRF++'s, which have no checksum
    "header": 0.015,
}


@pytest.mark.filterwarnings("ignore::cnf.CnfWarning")
@pytest.mark.parametrize("name", LEAST_ACCEPTED)
def test_damaged_files_give_an_error_or_a_result(name, tmp_path):
    cases = fuzzing.cases(tmp_path)
    assert cases.keys() == LEAST_ACCEPTED.keys()
    for content, read in cases[name].inputs:
        read(content)
    accepted = sum(fuzzing.is_accepted(cases[name], seed) for seed in range(ATTEMPTS))
    assert LEAST_ACCEPTED[name] <= accepted / ATTEMPTS < 1
