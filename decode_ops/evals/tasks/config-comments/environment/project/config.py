"""Read settings of the form `key = value`."""


def read_config(text):
    values = {}
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith("#"):
            break
        key, _, value = line.partition("=")
        values[key.strip()] = value.strip()
    return values
