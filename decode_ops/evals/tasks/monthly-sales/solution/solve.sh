#!/bin/bash
set -euo pipefail
cd /app
python - <<'END'
import csv, json
from collections import Counter
from decimal import Decimal

orders = {row["order"]: row for row in csv.DictReader(open("orders.csv"))}
totals = Counter()
for row in orders.values():
    if row["status"].strip().lower() == "paid":
        month = "-".join(reversed(row["date"].split("/")))[:7]
        totals[month] += int(Decimal(row["amount"].strip("$").replace(",", "")) * 100)
with open("totals.json", "w") as file:
    json.dump(totals, file)
END
