#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/max(versions)/max(versions, key=parse)/' versions.py
