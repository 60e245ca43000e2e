"""A clone for the agent to work in, and a safe way to push the work back to the source.

A `.git` folder can name programs for git to run, so there are two. The agent's is in `work/`, and
the host never runs git on it once the agent has started. The host's is `git/`, and sees `work/` as
plain files.
"""

import json
import os
import re
import secrets
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from decode_lite.base.errors import UsageError
from decode_lite.base.text import write_atomic
from decode_ops.git import GitError, git, require_git

VERSION = 1
_ANONYMOUS = {"user.name": "decode-lite", "user.email": "decode-lite@localhost"}
#: This overrides every `.gitattributes`, so files go in and out byte for byte.
_AS_THEY_ARE = "* -text -filter -ident -working-tree-encoding\n"
#: For a source on this machine: whatever its settings say, leave its checkout alone.
_RECEIVE = "git -c receive.denyCurrentBranch=refuse -c receive.autogc=false receive-pack"


@dataclass(frozen=True)
class Handback:
    """The result of pushing the work. With no changes there is no `branch` and no `commit`."""

    repo: str
    path: str
    branch: str | None = None
    commit: str | None = None
    pushed: bool = False
    error: str | None = None


@dataclass
class Clone:
    """A folder that holds `work/`, `git/` and `clone.json`."""

    folder: Path
    #: The source, which is safe to show and to store.
    repo: str
    #: The source as it was typed, which may hold a token.
    typed: str = field(default="", repr=False)
    #: The newest commit that the source is known to have, and the branch if we pushed it there.
    commit: str | None = None
    branch: str | None = None

    @property
    def work(self) -> Path:
        return self.folder / "work"

    @property
    def git_dir(self) -> Path:
        return self.folder / "git"

    @classmethod
    def load(cls, folder: Path, typed: str = "") -> "Clone":
        """The clone that an earlier run left in `folder`."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            saved = json.loads((folder / "clone.json").read_bytes())
            if saved["version"] == VERSION:
                return cls(folder, saved["repo"], typed, saved["commit"], saved["branch"])
        raise UsageError(f"The clone in {folder} is gone or unreadable. Start afresh with --repo.")

    async def create(self) -> None:
        """Clone the source to `git/`, and `git/` to `work/`. They share no files."""
        await require_git()
        try:
            await self._remote(
                "clone", "--bare", "--no-local", "--template=", "--", self.repo, "git"
            )
        except GitError as error:
            advice = "Give --repo a repository's top folder, or a URL that needs no prompt."
            raise UsageError(f"Cannot clone {self.repo}. {advice} Git said: {error}") from None
        self.commit = await self._head() or await self._adopt_only_branch()
        settings = await self._identity() | {"commit.gpgSign": "false"}
        flags = ["--no-hardlinks", "--no-checkout", *(f"-c{k}={v}" for k, v in settings.items())]
        await git("clone", *flags, "--origin=origin", self.git_dir, self.work, cwd=self.folder)
        for git_dir in (self.git_dir, self.work / ".git"):
            write_atomic(git_dir / "info/attributes", _AS_THEY_ARE)
        await git("remote", "remove", "origin", cwd=self.work)
        await git("reset", "--hard", cwd=self.work)
        self._save()

    async def lacks_changes(self) -> bool:
        """Whether the source is a checkout with work that was never committed."""
        with suppress(GitError):  # A bare repository has no status.
            if (source := Path(self.repo.removeprefix("file://"))).is_absolute():
                status = "--no-optional-locks", "-C", source, "status", "--porcelain", "-unormal"
                return bool(await git(*status, cwd=self.folder, as_user=True))
        return False

    async def hand_back(self, branch: str, message: str) -> Handback:
        """Commit the current files, and push if the commit is new. The result reports failure."""
        where = self.repo, str(self.work)
        try:
            commit = await self._commit(message)
        except (GitError, OSError) as error:
            advice = f"It is kept in {self.work}. Correct this and resume the session: {error}"
            return Handback(*where, error=f"The work could not be committed. {advice}")
        if commit == self.commit:
            return Handback(*where, self.branch, self.branch and commit, pushed=bool(self.branch))
        target = "--", self.repo, f"{commit}:refs/heads/{branch}"
        flags = ["--no-follow-tags", "--no-signed", "--no-recurse-submodules"]
        flags += [f"--receive-pack={_RECEIVE}"] if self.repo.startswith(("/", "file://")) else []
        try:
            await self._remote("push", *flags, *target)
        except (GitError, OSError) as error:
            by_hand = shlex.join(["git", f"--git-dir={self.git_dir}", "push", *target[1:]])
            advice = f"The work is kept in {self.work}. To push it by hand:\n{by_hand}"
            return Handback(*where, branch, commit, error=f"The push failed: {error}\n{advice}")
        self.commit, self.branch = commit, branch
        self._save()
        return Handback(*where, branch, commit, pushed=True)

    async def _commit(self, message: str) -> str | None:
        """The newest commit in `git/`, after adding one if the files have changed."""
        if self.work.is_symlink() or not self.work.is_dir():
            raise OSError(f"{self.work} is no longer a folder.")
        for stale in self.git_dir.glob("**/*.lock"):  # Left by a git that was killed.
            stale.unlink()
        head = await self._head()
        before, after = await self._trees(head)
        if before == after:
            return head
        args = "commit-tree", after, *(["-p", head] if head else [])
        commit = await self._git(*args, config=await self._identity(), stdin=message.encode())
        await self._git("update-ref", "HEAD", commit)
        return commit

    async def _trees(self, head: str | None) -> tuple[str, str]:
        """The tree of `head`, and the tree of the files in `work/`."""
        with TemporaryDirectory(dir=self.folder) as scratch:
            index = Path(scratch, "index")
            await self._git("read-tree", head or "--empty", index=index)
            before = await self._git("write-tree", index=index)
            # Git would treat a folder with a `.git` as a submodule, and obey its settings. One
            # with an entry in the index is ordinary, so each gets an entry; `add` drops it again.
            unused = secrets.token_hex(8)
            filled = [top for top, folders, files in os.walk(self.work) if folders or files]
            paths = [Path(top, unused).relative_to(self.work) for top in filled]
            paths += await self._added_by_force()
            empty = await self._git("hash-object", "-w", "--stdin")
            entries = b"".join(os.fsencode(f"100644 {empty}\t{path}\0") for path in paths)
            await self._git("update-index", "-z", "--index-info", index=index, stdin=entries)
            await self._git("add", "--all", index=index)
            return before, await self._git("write-tree", index=index)

    async def _added_by_force(self) -> list[Path]:
        """Ignored files that the agent added with `-f`. Its index is read only for names."""
        index = self.work / ".git/index"
        with suppress(GitError, OSError):
            if index.is_file() and index.resolve() == index:
                names = await self._git("ls-files", "-zci", "--exclude-standard", index=index)
                return [Path(name) for name in names.split("\0")[:-1]]
        return []

    async def _head(self) -> str | None:
        return await self._git("rev-list", "-1", "--ignore-missing", "HEAD", "--") or None

    async def _adopt_only_branch(self) -> str | None:
        """A bare repository's HEAD often names `master` when only `main` was ever pushed."""
        refs = await self._git("for-each-ref", "--format=%(refname)", "refs/heads")
        branches = [ref for ref in refs.split() if not ref.startswith("refs/heads/decode/")]
        if len(branches) > 1:
            raise UsageError(f"{self.repo} has no default branch. Point its HEAD at one.")
        if branches:
            await self._git("symbolic-ref", "HEAD", branches[0])
        return await self._head()

    async def _identity(self) -> dict[str, str]:
        return {
            k: await self._remote("config", "--default=", k) or v for k, v in _ANONYMOUS.items()
        }

    async def _git(
        self,
        *args: str,
        index: Path | None = None,
        config: dict[str, str] | None = None,
        stdin: bytes = b"",
    ) -> str:
        """Run git on `git/`. Without the user's settings, no filter program is defined."""
        env = {"GIT_DIR": str(self.git_dir)}
        env |= {"GIT_INDEX_FILE": str(index), "GIT_WORK_TREE": str(self.work)} if index else {}
        cwd = self.work if index else self.folder
        return await git(*args, cwd=cwd, env=env, config=config or {}, stdin=stdin)

    async def _remote(self, *args: str) -> str:
        """Git with the user's settings and credentials. It never looks at `work/`."""
        has_token = "://" in self.typed and self.typed != self.repo
        config = {f"url.{self.typed}.insteadOf": self.repo} if has_token else {}
        env = {"GIT_DIR": str(self.git_dir)} if self.git_dir.exists() else {}
        return await git(*args, cwd=self.folder, as_user=True, config=config, env=env)

    def _save(self) -> None:
        saved = {"repo": self.repo, "commit": self.commit, "branch": self.branch}
        write_atomic(self.folder / "clone.json", json.dumps({"version": VERSION} | saved))


def source_of(typed: str) -> str:
    """What `--repo` names: an absolute path, or a URL with no token or password."""
    if not typed.strip() or not typed.isprintable():
        raise UsageError("--repo is empty or has a control character. Give it a URL or a path.")
    if "://" not in typed:
        is_ssh = re.match(r"[^/]+:", typed) and not os.path.lexists(typed)  # host:path
        return typed if is_ssh else os.path.realpath(os.path.expanduser(typed))  # noqa: PTH111
    try:
        _ = urlsplit(typed).port
    except ValueError:  # Not repeated in the message, since we cannot tell which part is secret.
        raise UsageError("--repo is not a valid URL. Percent-encode any password in it.") from None
    if "ssh" in typed.partition("://")[0]:
        return re.sub(r"(://[^/:@]*):[^/]*@", r"\1@", typed, count=1)  # A login name is no secret.
    return re.sub(r"://[^/]*@", "://", typed, count=1)
