#!/usr/bin/env bash
# Builds, tests and measures Precedent. Each command first installs the libraries that it needs.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

usage() {
  cat <<'EOF'
usage: ./x COMMAND

  demo [--serve]   a tour, on simulated charges; --serve leaves the console running
  cluster          two replicas on a real Kafka broker, with one killed under load
  build            build build/release/precedent
  model            train the built-in model again, on simulated charges
  test [WORDS]     run the tests; WORDS go to pytest, and skip the unit tests
  lint [--fix]     check formatting, and run the linters and type checkers
  sanitize         run the tests under the sanitizers, and each fuzzer briefly
  soak [cluster]   1,000 kills, long randomised tests, ten minutes of each fuzzer, and 300 faults in a cluster
  bench [PART...]  measure speed, scale and encodings; see bench/run.py --help
  package          build a .deb in build/
  kafka PORT       run an empty Apache Kafka broker on 127.0.0.1:PORT; PROPERTY=VALUE words may follow
  embedder         serve all-MiniLM-L6-v2 on 127.0.0.1:8081
EOF
}

build() {
  local preset=$1
  shift
  configure "$preset"
  cmake --build --preset "$preset" --parallel "$(nproc)" --target "$@"
}

program_tests() {
  need "${TEST_PACKAGES[@]}"
  need_promtool
  need_kafka
  python_tools tests
  build/venv-tests/bin/pytest "$@"
}

command=${1:-}
shift || true
case $command in
  demo)
    build release precedent
    need curl jq
    exec scripts/demo.sh "$@"
    ;;
  cluster)
    build release precedent
    need_kafka
    python_tools tests
    PYTHONPATH=tests/programs exec build/venv-tests/bin/python scripts/cluster_demo.py
    ;;
  build) build release precedent ;;
  model)
    build release precedent
    build/release/precedent simulate --seed 100 --cards 4000 --days 200 --out build/simulated.csv
    build/release/precedent calibrate build/simulated.csv --portable --out api/input/config/built_in_model.json
    rm build/simulated.csv
    build release precedent
    ;;
  test)
    build release all
    [[ $# -gt 0 ]] || ctest --preset release
    program_tests "$@"
    ;;
  lint) source scripts/lint.sh ;;
  sanitize | soak) source scripts/stress.sh ;;
  bench)
    need "${BENCH_PACKAGES[@]}"
    build bench all
    python_tools bench
    PYTHONPATH=tests/programs exec build/venv-bench/bin/python bench/run.py "$@"
    ;;
  package)
    build release precedent
    need dpkg-dev file
    cpack --config build/release/CPackConfig.cmake -B build
    ;;
  kafka) source scripts/kafka.sh ;;
  embedder) source scripts/embedder.sh ;;
  help | --help | -h) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
