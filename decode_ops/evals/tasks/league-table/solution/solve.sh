#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/return 2/return 3/; s/conceded - scored/scored - conceded/' scoring.py
sed -i 's/(earned\[team\],/(-earned[team],/' table.py
