#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/max(cap/min(cap/' retry.py
