#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/^import re/import json\nimport re/' words.py
sed -i '/args = parser/,/print(count/c\
    parser.add_argument("--top", type=int, metavar="N")\
    parser.add_argument("--json", action="store_true")\
    args = parser.parse_args()\
    if args.top is not None and args.top < 1:\
        parser.error("--top must be at least 1")\
    entries = ranked(args.file.read_text(encoding="utf-8"))[: args.top]\
    if args.json:\
        print(json.dumps([{"word": word, "count": count} for word, count in entries]))\
    else:\
        for word, count in entries:\
            print(count, word)' words.py
