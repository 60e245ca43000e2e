#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/break/continue/' config.py
