#!/bin/bash
set -euo pipefail
cd /app
cp /solution/errors.sh errors.sh
