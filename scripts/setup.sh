# shellcheck shell=bash disable=SC2034
# What ./x installs, and how. The names are Debian's, in the form of a package's Depends.
# Debian's compilers and interpreters are too old, so those on the PATH are used, and only checked.

BUILD_PACKAGES=(
  libc6-dev ninja-build ccache pkgconf tzdata catch2 'libboost-dev (>= 1.81) | libboost1.81-dev' libcctz-dev libcli11-dev
  libcurl4-openssl-dev libeigen3-dev libfmt-dev libhnswlib-dev libhwy-dev libicu-dev libjemalloc-dev libjs-chart.js
  librapidcheck-dev librdkafka-dev librocksdb-dev libspdlog-dev libssl-dev libtomlplusplus-dev libxgboost-dev
  libxxhash-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
)
TEST_PACKAGES=('chromium | chromium-browser' 'chromium-driver | chromium-chromedriver' curl dpkg-dev file jq openssl)
CLANG_PACKAGES=(clang-22 libclang-rt-22-dev llvm-22)
BENCH_PACKAGES=(libbenchmark-dev libfaiss-dev libopenblas-dev time)
LINT_PACKAGES=(clang-22 clang-format-22 clang-tidy-22 libomp-22-dev shellcheck "${BENCH_PACKAGES[@]}")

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

# need_version NAME LEAST COMMAND...: stops unless the first number that the command prints is LEAST or later.
need_version() {
  local name=$1 least=$2 printed found="there is no $3 on the PATH"
  shift 2
  if command -v "$1" >/dev/null; then
    found="\`$*\` gives no version"
    if printed=$("$@" 2>/dev/null) && [[ $printed =~ [0-9]+(\.[0-9]+)* ]]; then
      ! printf '%s\n' "$least" "${BASH_REMATCH[0]}" | sort --version-sort --check=quiet || return 0
      found="$(command -v "$1") is ${BASH_REMATCH[0]}"
    fi
  fi
  echo "This needs $name $least or later, but $found." >&2
  exit 1
}

# Configures build/PRESET, and does so afresh after a change of presets or compiler, which CMake's cache would outlive.
configure() {
  need_version GCC 16 g++ -dumpfullversion
  need_version CMake 4.4 cmake --version
  need "${BUILD_PACKAGES[@]}"
  local folder=build/$1 inputs
  inputs=$(g++ --version && cat CMakePresets.json cmake/clang.cmake)
  ! { [[ -f $folder/build.ninja ]] && cmp -s - "$folder/made-from" <<<"$inputs"; } || return 0
  cmake --preset "$1" --fresh --log-level=WARNING
  echo "$inputs" >"$folder/made-from"
}

# Makes build/venv-NAME from NAME/requirements.txt, unless it is up to date.
python_tools() {
  need_version Python "$(<.python-version)" python3 --version
  local venv=build/venv-$1 inputs
  inputs=$(python3 --version && cat "$1/requirements.txt")
  ! cmp -s - "$venv/made-from" <<<"$inputs" || return 0
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --requirement "$1/requirements.txt"
  echo "$inputs" >"$venv/made-from"
}

# Installs the console's linter and type checker in node_modules, unless they are up to date.
node_tools() {
  need_version Node.js 26 node --version
  ! cmp -s package-lock.json node_modules/.made-from || return 0
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
  cp package-lock.json node_modules/.made-from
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
  need_version Java 25 java --version
  mkdir -p build/kafka
  {
    flock 9
    ! cmp -s scripts/kafka/pom.xml build/kafka/pom.xml || return 0
    need_version Maven 3.10 mvn --batch-mode --version
    echo "Fetching Apache Kafka through Maven." >&2
    rm -rf build/kafka/{libs,pom.xml}
    mvn --quiet --batch-mode --strict-checksums --file scripts/kafka/pom.xml validate dependency:copy-dependencies \
      -DoutputDirectory="$PWD/build/kafka/libs" >&2
    cp scripts/kafka/pom.xml build/kafka/
  } 9>build/kafka/lock
}
