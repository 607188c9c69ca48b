"""The OpenAPI document and the example alert rules."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from kafka_support import MockCluster
from support import ADMIN, ROOT, habits, write


def test_the_document_covers_every_route(serve):
    routes = re.findall(r'Route\{"(\w+)", "([^"]+)"', (ROOT / "api/service/routes/router.cpp").read_text())
    processors = re.findall(r"X\(k(\w+)\)", (ROOT / "api/service/processors/processors.hpp").read_text())
    routes += [("POST", f"/v1/webhooks/{name.lower()}{end}") for name in processors for end in ("", "/events")]
    paths = serve().ok("/openapi.json")["paths"]
    assert {(method.upper(), path) for path in paths for method in paths[path]} == set(routes)


def test_schemathesis_finds_nothing(serve):
    server = serve("--config", ROOT / "config/examples/rules.toml")
    server.score_all(habits())
    words = ["run", f"{server.url}/openapi.json", "--header", f"Authorization: Bearer {ADMIN}", "--seed", "1"]
    # A schema cannot say that a time is past or a field is short in bytes, and the service takes a number as text.
    words += ["--max-examples", "40", "--exclude-checks", "positive_data_acceptance,negative_data_rejection"]
    done = subprocess.run([Path(sys.executable).with_name("schemathesis"), *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]


def test_the_alert_rules_are_valid_and_use_metrics_that_exist(node, topic):
    rules = ROOT / "config/examples/alerts.yml"
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    with MockCluster() as mock:
        mock.create_topic(topic)
        server = node(mock.address, "store")
        server.score(habits()[0])
        exposed = set(re.findall(r"^precedent_\w+", server.ok("/metrics"), re.M))
    assert set(re.findall(r"precedent_\w+", rules.read_text())) <= exposed


@pytest.mark.parametrize("bound", ["10", "10.0"], ids=["Prometheus 2", "Prometheus 3"])
@pytest.mark.parametrize("below, fires", [(80, True), (90, False)])
def test_the_drift_alert_fires_however_a_histograms_bound_is_written(bound, below, fires):
    series = {
        f'precedent_score_bucket{{le="{bound}"}}': f"0+{below}x100",
        "precedent_score_count": "0+100x100",
        'precedent_score_calibrated_share{le="10"}': "0.1+0x100",
        'precedent_score_calibrated_share{le="20"}': "0.01+0x100",
    }
    firing = {"expr": 'count(ALERTS{alertname="PrecedentScoresDrifting"})', "eval_time": "90m"}
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [firing | {"exp_samples": [{"labels": "{}", "value": 1}] * fires}],
    }
    rules = {"rule_files": [str(ROOT / "config/examples/alerts.yml")], "tests": [test]}
    subprocess.run(["promtool", "test", "rules", write("test.yml", json.dumps(rules))], check=True)
