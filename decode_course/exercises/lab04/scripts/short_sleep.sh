#!/bin/sh
# In the real run, a pause between iterations is skipped. A longer sleep may be a watchdog's.
case ${1:-} in [0-9] | 1[0-6]) exit ;; esac
command -p sleep "$@"
