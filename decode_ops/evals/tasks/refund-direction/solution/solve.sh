#!/bin/bash
set -euo pipefail
cd /app
sed -i '/def refund/,$s/transfer(balances, customer, shop/transfer(balances, shop, customer/' ledger.py
