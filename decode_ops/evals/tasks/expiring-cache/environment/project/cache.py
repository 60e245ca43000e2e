"""Keep answers that were slow to fetch."""


class Cache:
    def __init__(self):
        self._entries = {}

    def __len__(self):
        return len(self._entries)

    def put(self, key, value):
        self._entries[key] = value

    def get(self, key, default=None):
        return self._entries.get(key, default)
