# shellcheck shell=bash
# ./x debian13: runs the Dockerfile's steps in a bare Debian 13, and passes a store and a model to it and back.

root=$PWD/build/debian13
here=$PWD/build/release/precedent

# The mounts end with the command.
in_root() {
  # shellcheck disable=SC2016
  as_root unshare --mount sh -c 'root=$1 && shift && mount -t proc proc "$root/proc" && mount --rbind /dev "$root/dev" &&
    mount --rbind /sys "$root/sys" && exec chroot "$root" "$@"' \
    sh "$root" env -C /src/precedent PATH=/usr/sbin:/usr/bin "$@"
}

make_root() {
  need debootstrap debian-archive-keyring
  as_root rm -rf "$root"
  as_root debootstrap --variant=minbase --include=ca-certificates trixie "$root" >build/debootstrap.log
  # It reaches its packages as this machine does.
  as_root cp --dereference --parents /etc/hosts /etc/ssl/certs/ca-certificates.crt "$root"
  [[ ! -f /etc/ssl/certs/java/cacerts ]] || as_root cp --parents /etc/ssl/certs/java/cacerts "$root"
  as_root touch "$root/.whole"
}

# Runs one system's program in the folder that both can reach.
program() {
  local system=$1
  shift
  if [[ $system == here ]]; then
    as_root env -C "$root/exchange" "$here" "$@"
  else
    in_root env -C /exchange /src/precedent/build/release/precedent "$@"
  fi
}

# One system makes a model and a store with graphs. The other must answer the next days as the first does, and the
# first must then read what the other wrote. The two C libraries round log1pf differently, which can cross a tree's
# split, so a score may move a little. The decision, similarity and baseline must be equal.
pass() {
  local from=$1 to=$2 system
  local flags=(--config hnsw.toml --model "$from.json")
  program "$from" calibrate earlier.csv --config hnsw.toml --out "$from.json" >/dev/null
  for system in "$from" "$to"; do
    program "$from" replay earlier.csv "${flags[@]}" --store "$from-$system" --out /dev/null >/dev/null
    program "$system" replay later.csv "${flags[@]}" --store "$from-$system" --out "$from-$system.csv" >/dev/null
    # An erasure rewrites tables.
    echo card-1 | program "$system" erase --store "$from-$system" >/dev/null
  done
  echo "From $from to $to:"
  # shellcheck disable=SC2016
  as_root awk -F, 'NR == FNR { id[FNR] = $1 $3 $4 $5; score[FNR] = $2; rows = FNR; next }
    { gap = $2 - score[FNR]; moved += gap != 0; wrong += id[FNR] != $1 $3 $4 $5 || gap > 1 || gap < -1 }
    END { print rows - 1, "charges;", moved, "scores moved;", wrong, "answers differ"; exit wrong > 0 || FNR != rows }' \
    "$root/exchange/$from-$from.csv" "$root/exchange/$from-$to.csv"
  program "$from" verify --store "$from-$to"
}

build release precedent
[[ -f $root/.whole ]] || make_root
as_root mkdir -p "$root/src/precedent"
as_root find "$root/src/precedent" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
tar --create --exclude=./build --exclude=./.git . |
  as_root tar --extract --no-same-owner --directory "$root/src/precedent"
mapfile -t steps < <(sed -n 's/^RUN //p' Dockerfile)
for step in "${steps[@]}"; do in_root sh -c "$step"; done

as_root rm -rf "$root/exchange"
as_root install -D config/hnsw.toml "$root/exchange/hnsw.toml"
program here simulate --cards 400 --days 150 --out all.csv
in_root sh -c 'cd /exchange && head -n 70001 all.csv >earlier.csv && sed 2,70001d all.csv >later.csv'
pass here debian13
pass debian13 here
