import os

import pytest


@pytest.fixture
def no_bubblewrap(tmp_path_factory, monkeypatch):
    """As where user namespaces are forbidden."""
    (refusal := tmp_path_factory.mktemp("bin") / "bwrap").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", str(refusal.parent), prepend=os.pathsep)
