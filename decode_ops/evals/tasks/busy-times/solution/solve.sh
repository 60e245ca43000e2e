#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/start < blocks/start <= blocks/; s/\[0\], end)/[0], max(end, blocks[-1][1]))/' busy.py
