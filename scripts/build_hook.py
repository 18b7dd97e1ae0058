"""Hatch runs this when it builds a wheel, and so also when pip installs from a folder or a git URL."""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """An editable install keeps its kernels in the cache, since its source will change."""
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        command = [sys.executable, "-B", "-m", "cnf.native.precompile", self._scratch.name]
        if subprocess.run(command, cwd=self.root).returncode:
            self.app.display_warning("The wheel has no kernels, so each machine will compile its own.")
        elif any(Path(self._scratch.name).iterdir()):
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            build_data["force_include"][self._scratch.name] = "cnf/native/objects"
            build_data["pure_python"] = False
            build_data["tag"] = f"py3-none-{platform}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
