"""Keep answers that were slow to fetch."""

import time


class Cache:
    def __init__(self, capacity=None, ttl=None, clock=time.monotonic):
        if capacity is not None and capacity < 1:
            raise ValueError("capacity must be at least 1")
        self._capacity, self._ttl, self._clock = capacity, ttl, clock
        self._entries = {}

    def __len__(self):
        self._expire()
        return len(self._entries)

    def put(self, key, value):
        self._entries.pop(key, None)
        self._entries[key] = (value, self._clock())
        if self._capacity is not None and len(self) > self._capacity:
            del self._entries[next(iter(self._entries))]

    def get(self, key, default=None):
        self._expire()
        if key not in self._entries:
            return default
        self._entries[key] = self._entries.pop(key)
        return self._entries[key][0]

    def _expire(self):
        if self._ttl is not None:
            now = self._clock()
            self._entries = {k: e for k, e in self._entries.items() if now - e[1] < self._ttl}
