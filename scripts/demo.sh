#!/usr/bin/env bash
# ./x demo [--serve [PORT]]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
precedent=${PRECEDENT:-$root/build/release/precedent}
port=0
[[ ${1:-} != --serve ]] || port=${2:-8080}
folder=$(mktemp -d)
server=
trap '[[ -z $server ]] || { kill "$server"; wait "$server"; } 2>/dev/null; rm -rf "$folder"' EXIT
cd "$folder"

heading() { printf '\n== %s\n\n' "$1"; }

heading "1. The textbook recipe: one card's habits, and a purchase overseas at 3 a.m."
textbook=(--config "$root/config/textbook.toml")
sed '1s/$/,label/; /^overseas/s/$/,fraud/; /^\(h[0-9]\|coffee\|groceries\)/s/$/,genuine/' \
  "$root/config/examples/worked_example.csv" >example.csv
"$precedent" replay example.csv "${textbook[@]}" 2>/dev/null | tail -n 3 |
  awk -F, '{ printf "  %-10s similarity %7s\n", $1, $4 } END { print "" }'
"$precedent" calibrate example.csv "${textbook[@]}" --from 2026-03-08 --out textbook.json | sed '/^Too little/,$d'

heading "2. Calibrating on 800 simulated cards, with labels that arrive a week late"
day() { date -u -d "$1 days ago" +%F; }
"$precedent" simulate --seed 7 --cards 800 --days 180 --start "$(day 181)" --out charges.csv
"$precedent" calibrate charges.csv --until "$(day 30)" --out model.json

heading "3. Replaying them into a store. The last 30 days are new to the model"
"$precedent" replay charges.csv --model model.json --store cards --out scores.csv --top 5 --keep time --keep label

heading "4. Two charges over HTTP, on a card that buys a coffee every morning"
export PRECEDENT_API_KEY PRECEDENT_ANALYST_KEYS
analyst_key=$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
PRECEDENT_API_KEY=$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
PRECEDENT_ANALYST_KEYS=demo:$analyst_key
shadow=()
if [[ $port != 0 ]]; then
  cut -d, -f1-13 charges.csv | "$precedent" calibrate - --until "$(day 30)" --out shadow.json >/dev/null
  shadow=(--shadow shadow.json)
fi
"$precedent" serve --store cards --model model.json "${shadow[@]}" --listen "127.0.0.1:$port" 2>serve.log &
server=$!
until url=$(jq -er 'select(.event == "listening").url' serve.log 2>/dev/null) && [[ -n $url ]]; do
  kill -0 "$server" 2>/dev/null || { cat serve.log >&2 && exit 1; }
  sleep 0.1
done
post() { curl -sS --fail-with-body --noproxy '*' -H "Authorization: Bearer $PRECEDENT_API_KEY" -d @- "$url$1"; }
coffee='{card: "4111111111111111", merchant: "corner-cafe", category: "5814", country: "US", online: false}'
midnight=$(date -u -d "$(day 1)" +%s)
jq -n "{charges: [range(40; 0; -1) | $coffee + {id: \"coffee-\(.)\", time: ($midnight + 30000 - . * 86400),
  amount: (4 + . % 3 * 0.4)}]}" | post /v1/score/batch >/dev/null
say='"  \(.id): \(.decision), score \(.score)\n      \(.reasons | join("; "))"'
jq -n "$coffee + {id: \"one-more-coffee\", time: ($midnight + 30000), amount: 4.4}" | post /v1/score | jq -r "$say"
jq -n "$coffee + {id: \"a-television-abroad\", time: ($midnight + 31000), amount: 1450, merchant: \"tv-world\",
  category: \"5732\", country: \"JP\"}" | post /v1/score | jq -r "$say"
[[ $port != 0 ]] || exit 0

heading "The console is at $url/console"
echo "Sign in with the key $analyst_key. Simulated charges keep arriving. Ctrl-C stops it."
for ((round = 0; ; ++round)); do
  tail -n 5000 charges.csv | shuf -n 1 | jq -R "split(\",\") | {id: \"live-$round\", card: .[1], time: (now | floor),
    amount: .[3], currency: .[4], merchant: .[5], merchant_name: .[6], category: .[7], country: .[8], city: .[9],
    online: .[12]}" | post /v1/score >/dev/null
  sleep 0.5
done
