# shellcheck shell=bash disable=SC2034
# What ./x installs, and how. The names are those of Debian 12 and 13 and Ubuntu 24.04, in the form of a package's Depends.

BUILD_PACKAGES=(
  g++ cmake ninja-build ccache pkgconf tzdata catch2 'libboost-dev (>= 1.81) | libboost1.81-dev' libcctz-dev libcli11-dev
  libcurl4-openssl-dev libeigen3-dev libfmt-dev libhnswlib-dev libhwy-dev libicu-dev libjemalloc-dev libjs-chart.js
  librapidcheck-dev librdkafka-dev librocksdb-dev libspdlog-dev libssl-dev libtomlplusplus-dev libxgboost-dev
  libxxhash-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
)
TEST_PACKAGES=('chromium | chromium-browser' 'chromium-driver | chromium-chromedriver' curl dpkg-dev file jq openssl)
KAFKA_PACKAGES=(default-jre-headless maven)
CLANG_PACKAGES=(clang libclang-rt-dev llvm)
BENCH_PACKAGES=(libbenchmark-dev libfaiss-dev libopenblas-dev time)
LINT_PACKAGES=(clang clang-format clang-tidy eslint libomp-dev node-typescript shellcheck "${BENCH_PACKAGES[@]}")

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

need() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. If this step fails, install your system's equivalents of: $*" >&2
    return
  fi
  local plan
  plan=$(apt-get satisfy --simulate --no-install-recommends "$@" 2>/dev/null) && [[ $plan != *$'\n'Inst* ]] && return
  echo "Installing what is missing of: $*" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends "$@" >&2
}

# Makes build/venv-NAME from NAME/requirements.txt, unless it is up to date.
python_tools() {
  local venv=build/venv-$1 python=/usr/bin/python3
  ! cmp -s "$1/requirements.txt" "$venv/requirements.txt" || return 0
  need python3-venv
  [[ -x $python ]] || python=python3
  "$python" -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$1/requirements.txt"
  cp "$1/requirements.txt" "$venv/"
}

# Before Debian 13, promtool comes with a server that would start at once, so the package is unpacked and not installed.
need_promtool() {
  PATH=$PATH:$PWD/build/tools/usr/bin
  ! command -v promtool >/dev/null && command -v apt-get >/dev/null || return 0
  mkdir -p build/tools
  as_root apt-get update -qq
  (cd build/tools && { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } &&
    dpkg-deb --extract prom*.deb .)
}

# Fetches a broker's jars into build/kafka/libs, unless they are up to date. Brokers that start together take turns.
need_kafka() {
  mkdir -p build/kafka
  {
    flock 9
    ! { command -v java >/dev/null && cmp -s scripts/kafka/pom.xml build/kafka/pom.xml; } || return 0
    need "${KAFKA_PACKAGES[@]}"
    echo "Fetching Apache Kafka through Maven." >&2
    rm -rf build/kafka/{libs,pom.xml}
    mvn --quiet --batch-mode --strict-checksums --file scripts/kafka/pom.xml dependency:copy-dependencies \
      -DoutputDirectory="$PWD/build/kafka/libs" >&2
    cp scripts/kafka/pom.xml build/kafka/
  } 9>build/kafka/lock
}
