#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/!= 0 and year/!= 0 or year/' months.py
