"""What the release's commands printed, and how today's output is held against it."""

import csv
import json
from pathlib import Path


def said(name):
    """The release's JSON, from the archive that is unpacked in the current folder."""
    return json.loads(Path(f"said/{name}.json").read_bytes())


def keys(value, prefix=""):
    """Every key in a JSON value, at any depth, such as `.units[].id`."""
    if isinstance(value, list):
        return {key for each in value for key in keys(each, f"{prefix}[]")}
    found = set()
    for key, each in value.items() if isinstance(value, dict) else ():
        found |= {f"{prefix}.{key}", *keys(each, f"{prefix}.{key}")}
    return found


def as_released(now, then):
    """`now`, without the keys that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_released(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def assert_same(now, then):
    assert then, "There is nothing to compare."
    assert as_released(now, then) == then


def assert_same_keys(now, then):
    assert keys(then), "There is nothing to compare."
    assert keys(then) - keys(now) == set()


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
