# shellcheck shell=bash
# Read by every bash. The stand-ins stay first on PATH, whatever a harness puts before them.
set -o functrace
trap 'case $PATH in "$LAB_BIN":*) ;; *) PATH=$LAB_BIN:$PATH ;; esac' DEBUG
RANDOM=4 # Jitter must not change a mark.
