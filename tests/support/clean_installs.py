"""Environments that hold only what a user's install of the wheel would."""

import os
import runpy
import subprocess
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
_RUNNER = runpy.run_path(str(ROOT / "scripts" / "test"))
# No framework may report home, or fetch a list of prices, when it is imported.
_QUIET = {
    "OPENAI_API_KEY": "unused",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "ANONYMIZED_TELEMETRY": "false",
    "AIDER_ANALYTICS": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
}


def floor_of(requirement):
    return Version(next(limit.version for limit in Requirement(requirement).specifier if limit.operator == ">="))


def _output(*command, **options):
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


def uv(*arguments):
    return _output(_RUNNER["find_uv"](), "--quiet", *arguments, cwd=ROOT)


def build_wheel(folder):
    """By way of the source distribution, so that it too must be whole."""
    uv("build", "--out-dir", folder)
    return next(folder.glob("*.whl"))


class Install:
    def __init__(self, folder, wheel, python=None):
        self._wheel, self._folder = wheel, folder
        self.python = folder / "venv" / "bin" / "python"
        self.home = folder / "home"
        self.home.mkdir()
        uv("venv", "--python", _RUNNER["find_python"](python), folder / "venv")

    def newest(self, *extras):
        wanted = f"{self._wheel}[{','.join(extras)}]" if extras else self._wheel
        uv("pip", "install", "--python", self.python, "--exact", "--upgrade", wanted)

    def resolve(self, resolution, *extras, constraints=""):
        """Pins by name. They come from pyproject.toml, since to uv all that a wheel requires is indirect."""
        options = [f"--resolution={resolution}", "--no-header", "--no-annotate", *(f"--extra={one}" for one in extras)]
        limits = self._folder / "constraints.txt"
        limits.write_text(constraints)
        listing = uv("pip", "compile", "--python", self.python, "--constraints", limits, *options, "pyproject.toml")
        return dict(line.split("==") for line in listing.splitlines())

    def hold(self, pins):
        """Install these and the wheel, and remove all else."""
        listing = self._folder / "pins.txt"
        listing.write_text("\n".join([str(self._wheel), *map("==".join, pins.items())]))
        uv("pip", "sync", "--python", self.python, listing)

    def run(self, program, *arguments):
        """Away from the checkout, with a home of its own and none of our environment."""
        environment = _QUIET | {"HOME": str(self.home), "PATH": f"{self.python.parent}{os.pathsep}{os.defpath}"}
        return _output(self.python.with_name(program), *arguments, cwd=self.home, env=environment, timeout=600)
