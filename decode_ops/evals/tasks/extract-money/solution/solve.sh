#!/bin/bash
set -euo pipefail
cd /app
cp /solution/money.py money.py
sed -i '3,6c from money import format_cents' receipt.py reminder.py statement.py
sed -i 's/_dollars(/format_cents(/' receipt.py
sed -i "s/_euros(cents)/format_cents(cents, '€')/" reminder.py
sed -i '$d' statement.py
cat >> statement.py <<'END'
    cents = sum(entries)
    text = format_cents(abs(cents))
    return f"Balance ({text})" if cents < 0 else f"Balance {text}"
END
