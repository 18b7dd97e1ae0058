import fuzzing
import pytest


@pytest.mark.parametrize("case", range(7))
def test_damaged_files_give_an_error_or_a_result(case, tmp_path):
    attempt = fuzzing.cases(tmp_path)[case]
    for seed in range(120):
        fuzzing.try_case(attempt, seed)
