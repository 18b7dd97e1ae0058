"""The package as users get it, away from this checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import DATA, ROOT, figure, output, run


def wheel(source):
    run("python", "-m", "build", "--wheel", "--outdir", "dist", source)
    return next(Path("dist").glob("*.whl"))


def git_url(source):
    for command in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm test"]:
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_main_job_from_an_install(package, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "corpora", "__pycache__"))
    run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, package(source))
    shutil.rmtree(source)
    installed = {"PYTHONPATH": site}
    where = "from cnf.features.template_file import shipped_templates as t; print(t()['conll2000'])"
    assert output("python", "-c", where, env=installed).decode().startswith(str(site))
    run(site / "bin/cnflearn", "conll2000", DATA / "train.txt", "m", env=installed)
    tagged = output(site / "bin/cnftagger", "conll2000", "m", DATA / "test.txt", env=installed)
    assert output(site / "bin/conlleval", stdin=tagged, env=installed).startswith(b"processed 691 tokens")
    assert figure("FB1", tagged) > 90
