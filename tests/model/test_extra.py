"""The `model` extra alone, from a wheel. It borrows this suite's torch, so torch's own floor is not tested here."""

import json
import sys
from pathlib import Path

import pytest
import torch
from huggingface_hub import hf_hub_download
from packaging.version import Version
from transformers.utils import import_utils

import tiny_reflex
from clean_installs import PROJECT, Install, build_wheel, floor_of
from reflex_lessons import LESSONS

TORCH = ("torch", "functorch", "triton", "nvidia", "cuda")  # how its packages and their folders start
PROGRAM = """
import json, sys
from dot_reflex.server import DotReflex
adapter, base, template, trajectory = sys.argv[1:]
runtime = DotReflex(adapter, base_model=base, template=template, device="cpu")
assert runtime.speedups == ("merge", "pack"), runtime.speedups
print(json.dumps(runtime.predict(json.loads(trajectory))))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("dist"))


@pytest.mark.parametrize("resolution", ["highest", "lowest-direct"])
def test_a_clean_install_decides_as_this_one_does(tmp_path, wheel, adapter, template, runtime, resolution):
    install = Install(tmp_path, wheel)
    pins = install.resolve(resolution, "model", constraints=f"torch=={Version(torch.__version__).public}")
    install.hold({name: version for name, version in pins.items() if not name.startswith(TORCH)})
    ours = Path(torch.__file__).parents[1]
    for folder in ours.iterdir():
        if folder.name.startswith(TORCH):
            (install.python.parents[1] / folder.relative_to(sys.prefix)).symlink_to(folder)
    base = Path(hf_hub_download(tiny_reflex.BASE, "config.json")).parent
    trajectory, action, instructions = LESSONS[0]
    printed = install.run("python", "-c", PROGRAM, adapter, base, template, json.dumps(trajectory))
    decision = json.loads(printed.splitlines()[-1])
    assert (decision["action"], decision["recovery_instructions"]) == (action, instructions)
    assert decision["probabilities"] == pytest.approx(runtime.predict(trajectory)["probabilities"], abs=1e-3)


@pytest.mark.parametrize("library", ["accelerate", "bitsandbytes"])
def test_transformers_takes_the_oldest_that_we_allow(library):
    """Its metadata does not require these, so an installer would leave an older one in place."""
    (ours,) = (line for line in PROJECT["optional-dependencies"]["model"] if line.startswith(library))
    assert floor_of(ours) >= Version(getattr(import_utils, f"{library.upper()}_MIN_VERSION"))
