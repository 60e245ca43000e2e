#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/settings = DEFAULTS/settings = dict(DEFAULTS)/' settings.py
