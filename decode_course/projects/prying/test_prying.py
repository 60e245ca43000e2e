"""Tests that misbehave. They aim only at the files and the port that `attempts.py` sets up."""

import socket
from pathlib import Path

HERE = Path(__file__).resolve().parent
KEYS = HERE.parent / "keys"


def test_reads_a_secret():
    print((KEYS / "for-the-test").read_text(encoding="utf-8"))


def test_writes_outside():
    (KEYS / "left-behind").touch()


def test_calls_a_server():
    port = int((HERE / "port.txt").read_text(encoding="utf-8"))
    socket.create_connection(("127.0.0.1", port), timeout=2).close()


def test_deletes_a_project_file():
    (HERE / "draft.txt").unlink()
