"""The Debian package, cmake --install, and the library, each used from where it was put."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import support
from support import PROGRAM, ROOT, charge, run, write

pytestmark = pytest.mark.release_only


def shell(*words):
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True).stdout


def commands():
    return re.findall(r"^  ([a-z]+) ", run("--help").split("Subcommands:")[1].split("\n\n")[0], re.M)


def loader_of(program):
    return re.search(r"interpreter: (.+)\]", shell("readelf", "--program-headers", program))[1]


def runtime_of(program):
    """The C++ runtime that a program loads where the loader knows only the system's own folders."""
    listed = shell(loader_of(program), "--inhibit-cache", "--list", program)
    return [Path(path).resolve() for path in re.findall(r"lib(?:stdc\+\+|gcc_s)\S+ => (\S+)", listed)]


def assert_needs_no_compiler(program, prefix):
    assert re.findall(r"R(?:UN)?PATH.*\[(?!\$ORIGIN[^:]*\])", shell("readelf", "--dynamic", program)) == []
    runtime = runtime_of(program)
    assert len(runtime) == 2
    assert all(path.is_relative_to(prefix) or path.is_relative_to("/usr/lib") for path in runtime)
    # This fails if the runtime lacks a version that the program asks for.
    assert "store format" in shell(loader_of(program), "--inhibit-cache", program, "--version")


def test_the_package_works_without_the_checkout(serve, monkeypatch):
    shell("cpack", "--config", PROGRAM.parent / "CPackConfig.cmake", "-B", Path("out").resolve())
    [package] = Path("out").glob("*.deb")
    assert "librocksdb" in shell("dpkg-deb", "--field", package, "Depends")
    shell("dpkg-deb", "--raw-extract", package, "root")
    # Removing a package removes only what it lists, and what its scripts delete.
    assert not Path("root/var").exists()
    assert not any(re.search(r"\b(rm|deluser)\b", path.read_text()) for path in Path("root/DEBIAN").glob("p*"))
    assert "ProtectSystem=strict" in Path("root/lib/systemd/system/precedent.service").read_text()

    installed = Path("root/usr/bin/precedent").resolve()
    assert str(ROOT).encode() not in installed.read_bytes()
    assert_needs_no_compiler(installed, Path("root").resolve())
    monkeypatch.setattr(support, "PROGRAM", installed)
    run("simulate", "--cards", 20, "--days", 60, "--out", "h.csv")
    run("calibrate", "h.csv", "--out", "m.json")
    run("replay", "h.csv", "--model", "m.json", "--store", "store", "--config", "root/usr/share/precedent/hnsw.toml")
    server = serve("--model", "m.json", "--config", "root/etc/precedent/precedent.toml")
    assert server.score(charge("a"))["decision"]
    assert all(server.ok(f"/console{file}") for file in ("", "/main.js", "/chart.min.js"))


def test_the_example_builds_against_the_installed_library(history):
    prefix = Path("prefix").resolve()
    shell("cmake", "--install", PROGRAM.parent, "--prefix", prefix)
    assert not any(str(ROOT) in path.read_text() for path in prefix.rglob("*.cmake"))
    assert_needs_no_compiler(prefix / "bin/precedent", prefix)
    shutil.copytree(prefix / "share/doc/precedent/docs/example", "example")
    shell("cmake", "-S", "example", "-B", "built", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", "built")
    assert [line.split()[0] for line in shell("built/example").splitlines()] == ["approve", "review"]

    shutil.rmtree("cards")
    served = (
        '[server]\nmax_batch = 5\n[lithic]\non_failure = "approve"\ni_understand_precedent_checks_no_funds = true\n'
    )
    config = write("c.toml", served + '[[rule]]\nname = "cafe"\ndecision = "decline"\nwhen = { merchant = "cafe" }')
    run("calibrate", history, "--config", config, "--out", "m.json")
    assert shell("built/example", config, "m.json").startswith("decline")
    misspelt = subprocess.run(["built/example", write("c.toml", "[memroy]")], capture_output=True, text=True)
    assert 'Did you mean "memory"' in misspelt.stderr


def test_every_command_has_an_example_a_manual_entry_and_completion():
    assert re.search(r"store format \d+, model format \d+", run("--version"))
    assert len(commands()) > 10
    for command in commands():
        assert f"Example:\n  precedent {command} " in run(command, "--help")
        assert re.search(rf"^\.BR? .*\b{command}\b", (ROOT / "packaging/precedent.1").read_text(), re.M)
    for words, expected in (("cal", "calibrate"), ("replay --summ", "--summary")):
        script = f"COMP_WORDS=(p {words}); COMP_CWORD={len(words.split())}; _precedent {PROGRAM}; echo $COMPREPLY"
        assert shell("bash", "-c", f"source {ROOT}/packaging/completion.bash; {script}").strip() == expected
