"""The package as users get it, away from this checkout."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import DATA, ROOT, UNCHECKED, figure, output, run

ROWS = b"a B-X B-X\nb I-X O\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """From a git URL, which pip turns into a wheel. Building compiles every kernel, so it is done once."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "corpora", "__pycache__"), dirs_exist_ok=True)
    for command in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm test"]:
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, f"git+{source.as_uri()}")
    shutil.rmtree(source)
    return site


def environment(site):
    return UNCHECKED | {"PYTHONPATH": site, "CNF_CACHE_DIR": "cache"}


def check_the_main_job_compiles_nothing(site):
    env = environment(site)
    where = "from cnf.features.template_file import shipped_templates as t; print(t()['conll2000'])"
    assert output("python", "-c", where, env=env).decode().startswith(str(site))
    run(site / "bin/cnflearn", "conll2000", DATA / "train.txt", "m", env=env)
    tagged = output(site / "bin/cnftagger", "conll2000", "m", DATA / "test.txt", env=env)
    assert output(site / "bin/conlleval", stdin=tagged, env=env).startswith(b"processed 691 tokens")
    assert figure("FB1", tagged) > 90
    assert b"kernels are ready in " + bytes(site) in run(site / "bin/cnf", "compile", env=env).stderr
    assert not Path("cache").exists()


def compiles(site, preamble=""):
    shutil.rmtree("cache", ignore_errors=True)
    program = f"{preamble}\nfrom cnf.cli.main import conlleval; conlleval()"
    done = run("python", "-c", program, stdin=ROWS, env=environment(site))
    assert done.stdout == output("conlleval", stdin=ROWS)
    return b"compiling" in done.stderr


def check_a_processor_below_the_baseline_compiles_its_own(site):
    no_fma = """
import llvmlite.binding as llvm
from cnf.native import cache
own, features = cache.processor(), llvm.get_host_cpu_features()
features["fma"] = False
llvm.get_host_cpu_features = lambda: features
cache.processor = lambda: own  # as its compilers will see it
"""
    assert compiles(site, no_fma)


def check_edited_source_gets_new_kernels(site):
    with (site / "cnf/hashing/keys.py").open("a") as file:
        file.write("# edited\n")
    assert compiles(site)


def test_an_install_brings_its_kernels(installed):
    """One test, so that one of pytest's workers builds the package."""
    check_the_main_job_compiles_nothing(installed)
    assert not compiles(installed)
    if platform.machine() == "x86_64":
        check_a_processor_below_the_baseline_compiles_its_own(installed)
    check_edited_source_gets_new_kernels(installed)


def test_the_source_archive_can_build_a_wheel():
    run("python", "-m", "build", "--sdist", "--outdir", "dist", ROOT)
    shutil.unpack_archive(next(Path("dist").glob("*.tar.gz")), "unpacked")
    (source,) = Path("unpacked").iterdir()
    assert (source / "scripts/build_hook.py").exists()
    assert (source / "templates/ner.template").exists()
