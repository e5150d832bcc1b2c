"""A framework as its next release might be: the same code, with its private names changed.

`python next_release.py PACKAGE NAMES TEST...` runs those tests with each of the names renamed inside the package.
"""

import re
import subprocess
import sys
from importlib.machinery import SourceFileLoader

import pytest


def check_without(package, names, folder, *tests):
    """The tests still pass, and each name is warned of."""
    command = [sys.executable, __file__, package, names, *(f"{folder}/{test}" for test in tests)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    missing = " ".join(re.findall(r"dot-reflex: \S+ has no (.+?) in this release, so \w", done.stdout))
    assert set(re.findall(r"\w+", missing)) == set(names.split())


def rename(package, names):
    pattern, get_code = re.compile(rf"\b({'|'.join(names.split())})\b"), SourceFileLoader.get_code

    def get_renamed_code(loader, module):
        if module.partition(".")[0] == package:
            source, count = pattern.subn(r"\1_renamed", loader.get_source(module))
            if count:
                return loader.source_to_code(source, loader.path)
        return get_code(loader, module)

    SourceFileLoader.get_code = get_renamed_code


if __name__ == "__main__":
    rename(*sys.argv[1:3])
    sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[3:]]))
