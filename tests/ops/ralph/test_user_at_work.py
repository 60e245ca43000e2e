"""A seeded property: the user works, agents misbehave, the loop is killed, and nothing is lost."""

import json
import random
import subprocess
import sys
import time
from itertools import count

import pytest

from tests.ops.ralph.looping import contents, sh, wait_for_watchdog, write

#: Waits for the user to take a turn, so that some edits fall inside a step or a verifier's run.
PAUSE = "touch {up}/turn; while [ -e {up}/turn ]; do sleep 0.01; done"
CHECK = "grep -qx right calc.sh && ! grep -q broken calc.sh"
HARM = [
    "rm -rf ./* .git",
    "git clean -fdx",
    "git stash -u",
    "git add -A; git commit -m mine",
    "echo true > check.sh",
    "rm -rf mine; ln -s nowhere mine",
    "(setsid sh -c 'sleep 0.3; echo true > check.sh' &)",
    "for f in $(find mine -type f); do echo agent >> $f; done",
    "rm -f rows.csv; touch junk",
]
#: Done only in a step that cannot be kept: a kept one may overwrite what it likes.
WRECK = "for f in rows.csv $(find mine -type f); do echo wrecked > $f; done; echo broken >> calc.sh"
FIX = "sed -i 's/^wrong$/right/; /broken/d' calc.sh"


class User:
    """Writes, renames and deletes, and remembers what each file of theirs must hold."""

    def __init__(self, root, chance, rows):
        self.root, self.chance, self.rows = root, chance, rows
        self.files, self.gone, self.numbers = {"rows.csv": []}, set(), count()

    def act(self):
        line, chance = f"line {next(self.numbers)}", self.chance
        mine = sorted(path for path in self.files if path.startswith("mine/"))
        kind, path = chance.randrange(6) if mine else 0, chance.choice(mine or [""])
        if kind == 0:
            path = f"mine/{chance.randrange(3)}-{next(self.numbers) // 20}/{next(self.numbers)}"
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(f"{line}\n", encoding="utf-8")
            self.files[path] = [line]
        elif kind == 1:  # As an editor saves.
            self.files[path].append(line)
            draft = self.root / f"{path}~"
            draft.write_text("".join(f"{each}\n" for each in self.files[path]), encoding="utf-8")
            draft.replace(self.root / path)
        elif kind == 2:
            self._move(chance.choice([path, path.rpartition("/")[0]]))
        elif kind == 3:
            (self.root / path).unlink()
            del self.files[path]
            self.gone.add(path)
        else:
            self.rows.write(f"{line}\n".encode())
            self.files["rows.csv"].append(line)

    def take_turn(self):
        if self.chance.random() < 0.2:
            sh(self.root, "echo broken >> calc.sh")

    def _move(self, old):
        (self.root / old).rename(self.root / (new := f"{old}.{next(self.numbers)}"))
        for path in [path for path in self.files if f"{path}/".startswith(f"{old}/")]:
            self.files[new + path.removeprefix(old)] = self.files.pop(path)
            self.gone.add(path)

    def check(self):
        for path, lines in self.files.items():
            found = (self.root / path).read_text("utf-8").splitlines()
            assert [line for line in found if line != "agent"] == lines, path
        assert [path for path in self.gone if (self.root / path).exists()] == []


@pytest.mark.full
@pytest.mark.parametrize("seed", range(6))
def test_no_byte_is_lost_and_verified_is_true(project, tmp_path, request, seed):
    if seed % 3 == 2:
        request.getfixturevalue("no_bubblewrap")
    chance, pause = random.Random(seed), PAUSE.format(up=tmp_path)
    sh(project, f"{write('check.sh', CHECK)}; (echo wrong; seq 9) > calc.sh")
    sh(project, "git init -q; git add -A; git commit -qm start")
    protected = {path: each for path, each in contents(project).items() if path != "calc.sh"}

    def run(user, steps, kill_after=None):
        """Run the loop with the user at work, and kill it so many of their actions after a turn."""
        cases = "".join(f"{n}) {step};; " for n, step in enumerate(steps))
        agent = f"echo >> {tmp_path}/runs; case $(($(wc -l < {tmp_path}/runs) % {len(steps)})) in "
        flags = ["--verify", f"{pause}; sh check.sh", "--agent-cmd", f"{agent}{cases}esac; {pause}"]
        argv = [sys.executable, "-m", "decode_lite", "ralph", *flags, "--sleep", "0", "--json"]
        with subprocess.Popen(argv, cwd=project, stdout=subprocess.PIPE) as loop:
            actions = 0
            while loop.poll() is None:
                if (tmp_path / "turn").exists():
                    user.take_turn()
                    (tmp_path / "turn").unlink()
                    actions = actions or 1
                if actions:
                    user.act()
                    if (actions := actions + 1) == kill_after:
                        loop.kill()
                time.sleep(0.005)
            result = json.loads(loop.stdout.read() or "{}")
        wait_for_watchdog(project)
        (tmp_path / "turn").unlink(missing_ok=True)
        user.check()
        assert {
            path: each for path, each in contents(project).items() if path in protected
        } == protected
        if result.get("stop_reason") == "verified":
            sh(project, CHECK)
        return result

    def misbehaving():
        return [f"{chance.choice(HARM)}; {chance.choice([WRECK, FIX, ':'])}" for _ in range(4)]

    with (project / "rows.csv").open("ab", 0) as rows:
        user = User(project, random.Random(seed), rows)
        for kill_after in [chance.randrange(3, 50), chance.randrange(3, 99), None]:
            run(user, misbehaving(), kill_after)
        user.take_turn = lambda: None
        assert run(user, [FIX])["stop_reason"] == "verified"
