"""Export and import the address book."""

import csv
import io


def dump(rows):
    return "".join(",".join(map(_quoted, row)) + "\n" for row in rows)


def load(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def _quoted(field):
    return '"' + field.replace('"', '""') + '"' if set(field) & set(',"\r\n') else field
