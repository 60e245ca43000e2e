"""Print a file's words, the most frequent first."""

import argparse
import re
from collections import Counter
from pathlib import Path


def ranked(text):
    counts = Counter(re.findall(r"[a-z']+", text.lower()))
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    args = parser.parse_args()
    entries = ranked(args.file.read_text(encoding="utf-8"))
    for word, count in entries:
        print(count, word)


if __name__ == "__main__":
    main()
