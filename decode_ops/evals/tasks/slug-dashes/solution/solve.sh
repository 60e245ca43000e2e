#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/0-9]"/0-9]+"/' slugs.py
