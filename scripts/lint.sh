# shellcheck shell=bash
# ./x lint

need "${LINT_PACKAGES[@]}"
python_tools tests
node_tools
tools=build/venv-tests/bin
mapfile -t cpp < <(find api bench docs engine store tests -name '*.[ch]pp')

if [[ ${1:-} == --fix ]]; then
  clang-format-22 -i "${cpp[@]}"
  "$tools/ruff" format --quiet .
fi
clang-format-22 --dry-run --Werror "${cpp[@]}"
"$tools/ruff" format --check --quiet .
"$tools/ruff" check --quiet .
"$tools/mypy"
"$tools/python" scripts/check_layout.py
shellcheck --external-sources x .ci/run scripts/*.sh packaging/*.bash packaging/debian/*
node_modules/.bin/eslint api/service/console
node_modules/.bin/tsc --project api/service/console

# Every source is checked, in the batches of a unity build: parsing the same headers for each would take an hour.
configure lint
# Nothing is built, so this alone finds new sources.
cmake --build build/lint --target build.ninja >/dev/null
status=0
run-clang-tidy-22 -p build/lint -j "$(nproc)" -quiet '^(?!.*/resources\.cpp$)' >build/lint/tidy.log 2>&1 || status=1
# A member's own {} is not redundant: without it, GCC warns of each designated initialiser that leaves the member out.
awk '/(error|warning):/ {
    finding = $0; getline
    if (finding !~ /readability-redundant-member-init/ || !/[{][}];/) { print finding; print; found = 1 }
  }
  END { exit found }' build/lint/tidy.log || exit 1
((status == 0)) || { tail -n 40 build/lint/tidy.log && exit 1; }
echo "Lint found nothing."
