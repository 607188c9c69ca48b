"""The OpenAPI document and the example alert rules."""

import re
import subprocess
import sys
from pathlib import Path

from support import ADMIN, ROOT, habits


def test_the_document_covers_every_route(serve):
    routes = re.findall(r'Route\{"(\w+)", "([^"]+)"', (ROOT / "api/routes/router.cpp").read_text())
    paths = serve().ok("/openapi.json")["paths"]
    assert {(method.upper(), path) for path in paths for method in paths[path]} == set(routes)


def test_schemathesis_finds_nothing(serve):
    server = serve()
    server.score_all(habits())
    words = ["run", f"{server.url}/openapi.json", "--header", f"Authorization: Bearer {ADMIN}", "--seed", "1"]
    # A schema cannot say that a time is past or a field is short in bytes, and the service takes a number as text.
    words += ["--max-examples", "40", "--exclude-checks", "positive_data_acceptance,negative_data_rejection"]
    done = subprocess.run([Path(sys.executable).with_name("schemathesis"), *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]


def test_the_alert_rules_are_valid_and_use_metrics_that_exist(serve):
    rules = ROOT / "config/examples/alerts.yml"
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    server = serve()
    server.score(habits()[0])
    exposed = set(re.findall(r"^precedent_\w+", server.ok("/metrics"), re.M))
    assert set(re.findall(r"precedent_\w+", rules.read_text())) <= exposed
