"""Choose a release to install."""


def parse(version):
    return tuple(int(part) for part in version.split("."))


def latest(versions):
    return max(versions)
