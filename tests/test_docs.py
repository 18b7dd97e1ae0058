"""Every example in the manual runs, in order: a guide's in an empty folder, and the others in one like a clone."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BIN, ROOT, write

from cnf.options.declarations import FLAGS, long_name

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name)
def test_examples(page):
    if page.parent.name != "guides":
        for folder in ("data", "templates"):
            Path(folder).symlink_to(ROOT / folder)
    examples = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())
    for language, code in examples:
        command = {"sh": ["bash", "-euo", "pipefail"], "python": [sys.executable]}[language]
        environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run([*command, write("example", code)], env=environment, capture_output=True, timeout=600)
        assert done.returncode == 0, code + done.stderr.decode()


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings], anchor


def test_every_training_option_is_in_the_manual():
    manual = (ROOT / "docs/commands.md").read_text().replace("--no-", "--")
    assert [name for name in FLAGS if f"`{long_name(name)}" not in manual] == []
