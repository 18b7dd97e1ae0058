import pytest
from helpers import failure, output, run, write


@pytest.mark.parametrize(
    ("macro", "expected"),
    [
        (r'%m[0,0,"\d\d*"]', "1"),
        (r'%m[0,0,"^\a*"]', ""),
        (r'%m[0,0,"\d\d*$"]', "12"),
        (r'%M[ 0, 0,"^.?.?"]', "ab"),
        (r'%t[0,0,"^\u\l"]/%t[0,0,"\p"]/%T[0,0,"\W"]', "true/false/false"),
        (r'%t[0,0,"[A-Z]+"]/%t[1,0,"[ #\"]+"]', "false/true"),
        (r'%m[2,0,".?.?$"]', "fé"),
        ("%X[0,0]/%x[@-1,0]/%x[@1,0]/%x[@0,0]/%x[@5,0]", "abc12/café/AbC12/_B-1/_B+2"),
    ],
)
def test_wapiti_macros(macro, expected):
    rows = 'AbC12\n[ #"]+\ncafé\n'.encode()
    listing = output("cnf", "features", "--separator", "tab", write("t", f"u:{macro}  # note"), stdin=rows)
    assert listing.decode().split("\n")[0] == f"u:{expected}"


def test_wapiti_lines_and_stray_prose():
    done = run(
        "cnf",
        "features",
        write(
            "t", "*:%x[0,0]\nsee the manual\n* a bullet\nset of word features\nunigram: 5% cut\n*** part: two ***\nb"
        ),
        stdin=b"a\nb\n",
    )
    assert done.stdout == b"*:a\n*:b\t*:b\tb\n\n"
    assert b"t:2: warning: skipped 'see the manual'" in done.stderr
    assert "t:1: the * in" in failure("cnf", "features", write("t", 'u:%t[0,0,"*a"]'))
