#!/bin/bash
set -euo pipefail
cd /app
sed -i 's|total // per_page|(total + per_page - 1) // per_page|' paging.py
