from helpers import output


def test_import_changes_nothing():
    program = "import os, sys, gc; e = dict(os.environ); import cnf; print('numpy' in sys.modules)\n"
    program += "cnf.load; print(e == os.environ, gc.isenabled())"
    assert output("python", "-c", program) == b"False\nTrue True\n"
