"""Running a loop with agents that are lines of shell."""

import asyncio
import fcntl
import os
import shlex
import subprocess

from decode_lite.base.home import decode_home
from decode_lite.sandbox.local import LocalWorkspace
from decode_ops.ralph.agents import AgentRun, command_agent
from decode_ops.ralph.loop import Plan, Ralph
from decode_ops.ralph.notes import NAMES
from decode_ops.ralph.private_copy import CopiedProject
from decode_ops.ralph.protection import protection_for
from decode_ops.ralph.state import StateFolder
from decode_ops.ralph.verifier import Verifier

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q --tb=line"
#: A verifier that costs no Python, and the steps that do and do not satisfy it.
QUICK = "grep -q '>= 18' ages.py"
RIGHT = "def is_adult(age):\n    return age >= 18\n"
FIX = "printf 'def is_adult(age):\\n    return age >= 18\\n' > ages.py"
WRONG = "echo '# a guess' >> ages.py"
GIT = {f"GIT_{who}_{what}": "t" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
GIT |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def sh(root, line, check=True):
    env = os.environ | GIT | {"GIT_CEILING_DIRECTORIES": str(root.parents[2])}
    done = subprocess.run(["sh", "-c", line], cwd=root, env=env, capture_output=True, check=check)
    return done.stdout.decode()


def loop(root, *steps, verify=QUICK, sleep=None, **plan):
    """Run one step an iteration. The loop that is returned has the `prompts` and `waits` too."""
    prompts, waits = [], []

    async def agent(prompt):
        prompts.append(prompt)
        return AgentRun(sh(root, steps[len(prompts) - 1], check=False))

    async def wait(seconds):
        waits.append(seconds)
        if sleep:
            sh(root, sleep)

    verifier = Verifier(verify, LocalWorkspace(root))
    ralph = Ralph(agent, verifier, Plan(max_iter=len(steps), **plan), sleep=wait)
    ralph.prompts, ralph.waits = prompts, waits
    asyncio.run(ralph.run())
    ralph.steps = [each.outcome for each in ralph.done]
    return ralph


def loop_in_copy(root, *steps, verify=QUICK, meanwhile=(), sandbox="none", **plan):
    """`loop` in a private copy. During each step, the user runs the next of `meanwhile`."""
    plan, prompts, said, jobs = Plan(len(steps), sleep_s=0, **plan), [], [], list(meanwhile)
    protection = protection_for(verify, root, plan.protect, plan.unprotect)

    async def run(folder):
        project = await CopiedProject.open(folder, protection, sandbox, [verify, *steps])
        workspace = project.view.open_workspace()

        async def agent(prompt):
            prompts.append(prompt)
            ended = await command_agent(steps[len(prompts) - 1], workspace, None)(prompt)
            if jobs:
                sh(root, jobs.pop(0))
            return ended

        ralph = Ralph(agent, Verifier(verify, workspace), plan, said.append)
        await ralph.run_in(project)
        return ralph

    with (folder := StateFolder(root, plan.home)).held():
        ralph = asyncio.run(run(folder))
    ralph.prompts, ralph.steps = prompts, [each.outcome for each in ralph.done]
    ralph.said = "\n".join(line for line in said if isinstance(line, str))
    return ralph


def write(name, text):
    return f"mkdir -p $(dirname {name}); printf %s {shlex.quote(text)} > {name}"


def wait_for_watchdog(root):
    with (StateFolder(root, decode_home()).path / "watchdog.lock").open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


def contents(root, without=NAMES):
    """Every path's mode, and its bytes or target."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (root / folder / name for name in folders + files if name not in without):
            data = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            found[path.relative_to(root).as_posix()] = (path.lstat().st_mode, data)
    return found
