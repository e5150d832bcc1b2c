import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
import torch

import tiny_reflex
from dot_reflex.client._prompt import load_template
from dot_reflex.server import DotReflex
from reflex_lessons import LESSONS, lessons_from_the_agent

# Beside another suite, torch's threads spend most of their time waiting for each other.
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"  # for the processes that tests start


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    file = tmp_path_factory.mktemp("template") / "prompt.txt"
    file.write_text(tiny_reflex.TEMPLATE + "\n")
    return file


@pytest.fixture(scope="session")
def adapter(tmp_path_factory, template):
    folder, fill = tmp_path_factory.mktemp("adapter"), load_template(template).fill
    lessons = [*LESSONS, *lessons_from_the_agent()]
    tiny_reflex.train([(fill(trajectory), tiny_reflex.reply_text(*reply)) for trajectory, *reply in lessons], folder)
    return folder


@pytest.fixture(scope="session")
def runtime(adapter, template):
    return DotReflex(adapter=adapter, template=template, device="cpu")


@pytest.fixture(scope="session")
def plain(adapter):
    return tiny_reflex.load_plainly(adapter)


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory, adapter):
    """The URL of llama.cpp serving the same weights, with the key "dummy"."""
    home = tmp_path_factory.mktemp("llama")
    tiny_reflex.write_gguf(adapter, home / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--model model.gguf --host 127.0.0.1 --port {port} --api-key dummy --offline"
    options += " --ctx-size 4096 --parallel 1 --threads 1"
    program = (Path(sys.prefix) / "bin" / "llama-server").resolve()  # from ./setup
    environment = {"HOME": str(home), "PATH": os.defpath, "OMP_NUM_THREADS": "1"}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen([program, *options.split()], cwd=home, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 120
            while not _healthy(url):
                assert process.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
                time.sleep(0.1)
            yield url
        finally:
            process.kill()


def _healthy(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False
