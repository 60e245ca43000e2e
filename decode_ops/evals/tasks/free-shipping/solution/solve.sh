#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/subtotal > FREE_FROM/subtotal >= FREE_FROM/' shipping.py
