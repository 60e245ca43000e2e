#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/^UNITS/import re\n\nUNITS/' durations.py
cat >> durations.py <<'END'


def parse_duration(text):
    pattern = " *" + "".join(f"(?:([0-9]+){unit} *)?" for unit in UNITS)
    found = re.fullmatch(pattern, text.lower())
    if not found or not any(found.groups()):
        raise ValueError(f"not a duration: {text!r}")
    return sum(int(count or 0) * size for count, size in zip(found.groups(), UNITS.values()))
END
