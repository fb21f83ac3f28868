#!/usr/bin/env bash
# Filter one MQTT topic into a topic for each consumer of the policy, such as sensors/clinic.
#
#   CONSUMERS="clinic coach" examples/mqtt_consumers.sh --policy examples/consumers.yaml
#
# Each consumer's file is a named pipe, from which mosquitto_pub takes the lines. The broker cannot
# read those of a consumer with `encrypt`. It can read sensors/raw, so if you do not trust it, take
# the sensors' events from a broker of your own: set RAW_HOST and RAW_PORT. What mqtt.sh says about
# max_queued_messages and about stopping holds here too.
set -euo pipefail

host=${MQTT_HOST:-127.0.0.1} port=${MQTT_PORT:-1883}
pipes=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -r "$pipes"' EXIT

for name in ${CONSUMERS:?name every consumer of the policy, separated by spaces}; do
    mkfifo "$pipes/$name.jsonl"
    mosquitto_pub -h "$host" -p "$port" -q 1 -t "sensors/$name" -l <"$pipes/$name.jsonl" &
    chosen+=(--consumer "$name")
done

mosquitto_sub -h "${RAW_HOST:-$host}" -p "${RAW_PORT:-$port}" -q 1 -t sensors/raw -R |
    pac stream --output "$pipes" "${chosen[@]}" "$@"
wait
