"""The check of which folders include which."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, write


@pytest.mark.parametrize(
    "files, fault",
    [
        ({"store/a/a.hpp": '#include "engine/b.hpp"'}, ""),
        ({"store/a/a.hpp": '#include "store/b.hpp"', "store/b.cpp": '#include "store/a/a.hpp"'}, "in a circle"),
        ({"api/service/a.cpp": '#include "api/offline/b.hpp"'}, "may not use"),
        ({"api/input/a.cpp": "keys::id(id);"}, "builds a key"),
        ({"api/a.cpp": ""}, "no layer"),
    ],
)
def test_it_finds_each_kind_of_fault(files, fault):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write(name, text)
    done = subprocess.run([sys.executable, ROOT / "scripts/check_layout.py"], capture_output=True, text=True)
    assert fault in done.stderr and done.returncode == bool(fault)
