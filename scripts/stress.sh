# shellcheck shell=bash disable=SC2154
# ./x sanitize and ./x soak

# Runs each fuzzer for so many seconds, as many at once as there are cores.
fuzz() {
  local seeds=build/asan/seeds program
  mkdir -p "$seeds"/{models,settings,records,snapshots}
  cp -r tests/fuzz/seeds/* "$seeds"
  cp --backup=numbered tests/formats/*/model.json "$seeds/models"
  cp config/*.toml config/examples/*.toml "$seeds/settings"
  # shellcheck disable=SC2016
  for program in build/asan/fuzz_*; do echo "${program##*_}"; done | xargs -P "$(nproc)" -I NAME sh -c '
    build/asan/fuzz_NAME -max_total_time="$1" -seed=1 -max_len=16384 -timeout=60 -artifact_prefix=build/asan/ "$2/NAME" \
      2>build/asan/NAME.log || { tail -n 60 build/asan/NAME.log; exit 1; }
    echo "NAME: $(tail -n 1 build/asan/NAME.log)"' sh "$1" "$seeds"
}

soak_cluster() {
  build release precedent
  need_kafka
  python_tools tests
  local partitions
  for partitions in ${PRECEDENT_PARTITIONS:-1 3}; do
    PRECEDENT_PARTITIONS=$partitions build/venv-tests/bin/python tests/programs/soak_cluster.py
  done
  exit
}

if [[ $command == soak && $# -gt 0 ]]; then
  [[ $* == cluster ]] || { usage >&2 && exit 2; }
  soak_cluster
fi

need "${CLANG_PACKAGES[@]}"
build asan all
if [[ $command == soak ]]; then
  build release all
  PRECEDENT_SOAK=50 build/release/precedent_tests 'Power loss*,The store agrees*,Cutting off*' 2>/dev/null
  PRECEDENT_SOAK=50 program_tests tests/programs/test_kills.py
  fuzz 600
  soak_cluster
fi

build/asan/precedent_tests
PRECEDENT=build/asan/precedent program_tests -m 'not release_only'
fuzz 10

export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1 suppressions=$PWD/tests/thread_sanitizer.txt"
build tsan precedent precedent_tests
build/tsan/precedent_tests '[concurrent]'
PRECEDENT=build/tsan/precedent program_tests -m concurrent
