from cnf.system.memory import available_bytes


def test_the_memory_is_that_of_a_real_machine():
    assert 1 << 28 < available_bytes() < 1 << 45
