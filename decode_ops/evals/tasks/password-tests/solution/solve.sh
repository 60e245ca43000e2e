#!/bin/bash
set -euo pipefail
cd /app
cp /solution/test_passwords.py test_passwords.py
