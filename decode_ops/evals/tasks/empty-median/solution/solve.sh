#!/bin/bash
set -euo pipefail
cd /app
sed -i '/^def median/a\    if not readings:\n        raise ValueError("no readings")' readings.py
