#!/bin/bash
[ -f "$1" ] || { echo "No such log: $1" >&2; exit 1; }
export LC_ALL=C
while read -r _ _ path status _; do
    if [[ $status == 5?? ]]; then echo "${path%%\?*}"; fi
done < "$1" | sort | uniq -c | sed 's/^ *//' | sort -k1,1nr -k2
