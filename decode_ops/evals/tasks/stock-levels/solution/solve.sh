#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/] = change/] += change/' stock.py
