#!/bin/bash
set -euo pipefail
cd /app
cp /solution/contacts.py contacts.py
