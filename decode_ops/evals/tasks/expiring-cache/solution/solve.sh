#!/bin/bash
set -euo pipefail
cd /app
cp /solution/cache.py cache.py
