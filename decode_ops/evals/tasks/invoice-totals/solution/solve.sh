#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/price + quantity/price * quantity/; s/cents + cents/cents - cents/' invoice.py
