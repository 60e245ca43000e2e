"""Export and import the address book."""


def dump(rows):
    return "".join(",".join(row) + "\n" for row in rows)


def load(text):
    return [line.split(",") for line in text.splitlines()]
