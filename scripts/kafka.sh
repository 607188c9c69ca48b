# shellcheck shell=bash
# ./x kafka PORT [PROPERTY=VALUE...]: an Apache Kafka broker on loopback, which is its own controller.
# The properties override those below. With log.dirs, the data is kept there, and this process becomes the broker.

port=${1:-}
if [[ ! $port =~ ^[1-9][0-9]{0,4}$ ]] || ((port > 65535)); then
  echo "usage: ./x kafka PORT [PROPERTY=VALUE...]" >&2
  exit 2
fi
shift
data=
for property; do
  [[ $property == ?*=* ]] || { echo "$property is not PROPERTY=VALUE." >&2 && exit 2; }
  [[ $property != log.dirs=* ]] || data=${property#*=}
done
need_kafka

# Below the range from which the kernel gives ports to outgoing connections.
free_port() {
  local candidate=$port
  while ((candidate == port)) || grep -qs "$(printf ':%04X ' "$candidate")" /proc/net/tcp{,6}; do
    candidate=$((20000 + RANDOM % 12000))
  done
  echo "$candidate"
}

write_properties() {
  local controller
  controller=127.0.0.1:$(free_port)
  mkdir -p "$data"
  cat - <(printf '%s\n' "$@") >"$data/server.properties" <<EOF
process.roles=broker,controller
node.id=1
log.dirs=$data
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://$controller
controller.listener.names=CONTROLLER
controller.quorum.voters=1@$controller
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=4194304
EOF
}

# The quick compiler and the simplest collector start soonest, and leave the processors to the program under test.
java=(
  java -cp 'build/kafka/libs/*' -Xms128m -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
  -Djava.net.preferIPv4Stack=true -Dorg.slf4j.simpleLogger.defaultLogLevel=warn
  -Dorg.slf4j.simpleLogger.showDateTime=true -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS
  -Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info
)

become_broker() {
  write_properties "$@"
  # The brokers of a cluster must share an id. Any will do.
  [[ -f $data/meta.properties ]] || "${java[@]}" kafka.tools.StorageTool format \
    --cluster-id cHJlY2VkZW50LWthZmthIQ --config "$data/server.properties" >/dev/null
  exec "${java[@]}" kafka.Kafka "$data/server.properties"
}

[[ -z $data ]] || become_broker "$@"

# Its data is about to go, so it is killed, and not asked to save it.
clean_up() {
  [[ -z $broker ]] || { kill -KILL -- "-$broker" && wait "$broker"; } 2>/dev/null || true
  rm -rf "$data"
}
broker=
data=$(mktemp -d -t precedent-kafka.XXXXXX)
trap clean_up EXIT
trap 'exit 0' INT TERM HUP
echo "Starting an empty broker on 127.0.0.1:$port. Ctrl-C stops it." >&2
# A process group of its own takes in the formatting too.
set -m
become_broker "$@" </dev/null &
broker=$!
set +m
wait "$broker"
