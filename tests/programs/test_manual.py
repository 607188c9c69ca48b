"""The demo, and the commands that the manual shows."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, run

pytestmark = pytest.mark.release_only
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(page):
    """Blocks marked sh are run. Those marked shell set up a machine or take many minutes, and are not."""
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name)
def test_a_pages_commands_run(page):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    script = commands_in(page).replace("precedent serve", "precedent serve --listen 127.0.0.1:8080")
    Path("build").mkdir()
    Path("build/release").symlink_to(PROGRAM.parent)
    Path("config").symlink_to(ROOT / "config")
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
    words = ["bash", "-euo", "pipefail", "-c", script.replace(":8080", f":{port}")]
    with subprocess.Popen(words, env=environment, start_new_session=True) as shell:
        status = shell.wait()
        subprocess.run(["bash", "-c", f"kill -{signal.SIGTERM:d} -- -{shell.pid}"], capture_output=True)
    assert status == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_and_flags_exist(page):
    text = re.sub(r"^```cpp.*?^```", "", page.read_text(), flags=re.M | re.S)
    assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", text) if not (page.parent / link).exists()] == []
    for command, flags in re.findall(r"^precedent (\w+)((?:.*\\\n)*[^#|\n]*)", text, re.M):
        assert set(re.findall(r"--[a-z-]+", flags)) <= set(re.findall(r"--[a-z-]+", run(command, "--help")))


def test_the_demo():
    done = subprocess.run([ROOT / "scripts/demo.sh"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "There is a gap" in done.stdout and "one-more-coffee: approve" in done.stdout
    assert re.search("a-television-abroad: (review|decline)", done.stdout)


def test_every_signal_has_its_own_row():
    signals = re.findall(r'^    {"(\w+)", Group', (ROOT / "engine/charge/signals.cpp").read_text(), re.M)
    described = re.findall(r"^\|[a-z_ ]*\| `(\w+)` \|", (ROOT / "docs/signals.md").read_text(), re.M)
    assert signals and sorted(described) == sorted(signals)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_that_a_page_names_exists(page):
    paths = re.findall(
        r"`((?:api|engine|store|scripts|tests)/[\w./*]*)`", page.read_text().split("## Adding a kind")[0]
    )
    assert [
        path for path in paths if not any(ROOT.glob(path.rstrip("/"))) and not (ROOT / "tests" / path).exists()
    ] == []
