"""The bytes of every file that a checkpoint names, each stored once under its SHA-256."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

_CHUNK_BYTES = 1024**2


class Objects:
    """`times` holds when a path got a content, so that a restored build never looks fresh."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder, self.digests = folder, {path.name for path in folder.iterdir()}
        self.times: dict[tuple[str, str], int] = {}

    def add_file(self, source: Path, time_ns: int) -> str:
        """Store a file. It is read once, so the digest is true even if someone is writing it."""
        with open(source, "rb", opener=_only_a_file) as file:
            if len(data := file.read(_CHUNK_BYTES)) < _CHUNK_BYTES:
                return self.add(data, time_ns)
            digest = hashlib.sha256()
            with (self.folder / "draft").open("wb") as draft:
                while data:
                    digest.update(data)
                    draft.write(data)
                    data = file.read(_CHUNK_BYTES)
        return self._name_draft(digest.hexdigest(), time_ns)

    def add(self, data: bytes, time_ns: int | None = None) -> str:
        if (digest := hashlib.sha256(data).hexdigest()) in self.digests:
            return digest
        (self.folder / "draft").write_bytes(data)
        return self._name_draft(digest, time_ns)

    def read(self, digest: str) -> bytes:
        return (self.folder / digest).read_bytes()

    def copy_to(self, digest: str, target: Path) -> None:
        """Make a new file that only we can read. A full disk leaves no part of it."""
        try:
            with (
                (self.folder / digest).open("rb") as source,
                open(target, "xb", opener=_only_a_file) as file,
            ):
                shutil.copyfileobj(source, file, _CHUNK_BYTES)
        except OSError as error:
            if not isinstance(error, FileExistsError):
                target.unlink(missing_ok=True)
            raise

    def time_of(self, path: str, digest: str) -> int:
        return self.times.get((path, digest)) or (self.folder / digest).stat().st_mtime_ns

    def keep_only(self, digests: Iterable[str]) -> None:
        """Delete the rest, such as the output of earlier builds."""
        for digest in self.digests.difference(digests):
            (self.folder / digest).unlink(missing_ok=True)
            self.digests.remove(digest)

    def _name_draft(self, digest: str, time_ns: int | None) -> str:
        draft = self.folder / "draft"
        if digest in self.digests:
            draft.unlink()
            return digest
        if time_ns is not None:  # For a loop that is resumed, and has no `times`.
            os.utime(draft, ns=(time_ns, time_ns))
        draft.replace(self.folder / digest)
        self.digests.add(digest)
        return digest


def _only_a_file(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
