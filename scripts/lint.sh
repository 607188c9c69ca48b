# shellcheck shell=bash
# ./x lint

need "${BUILD_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
python_tools tests
tools=build/venv-tests/bin
mapfile -t cpp < <(find api bench docs engine store tests -name '*.[ch]pp')

if [[ ${1:-} == --fix ]]; then
  clang-format -i "${cpp[@]}"
  "$tools/ruff" format --quiet .
fi
clang-format --dry-run --Werror "${cpp[@]}"
"$tools/ruff" format --check --quiet .
"$tools/ruff" check --quiet .
"$tools/mypy"
"$tools/python" scripts/check_layout.py
shellcheck --external-sources x .ci/run scripts/*.sh packaging/*.bash packaging/debian/*
NODE_PATH=/usr/share/nodejs eslint --format unix api/service/console
NODE_PATH=/usr/share/nodejs tsc --project api/service/console

# Every source is checked, in the batches of a unity build: parsing the same headers for each would take an hour.
cmake --preset lint --log-level=WARNING
run-clang-tidy -p build/lint -j "$(nproc)" -quiet '^(?!.*/resources\.cpp$)' >build/lint/tidy.log 2>&1 || {
  grep -A2 -E 'error:|warning:' build/lint/tidy.log
  exit 1
}
echo "Lint found nothing."
