"""Driving the real agent with a scripted model."""

import asyncio
import json
import time

import psutil

from decode_lite import Call, Mode, Reply, Result, Settings, build_agent
from decode_lite.models.keyless import scripted


class Answers:
    """A person who gives these answers in order, and remembers what they were shown."""

    def __init__(self, *answers):
        self.answers, self.shown = list(answers), []

    async def approve(self, call, preview):
        return await self.answer(preview)

    async def answer(self, question):
        self.shown.append(question)
        return self.answers.pop(0)


def call(name, /, **args):
    return Call(name, args)


def bash(command, **args):
    return call("bash", command=command, **args)


def agent_in(root, *replies, mode=Mode.BYPASS, person=None, parts=(), **settings):
    settings = Settings(dir=root, mode=mode, **settings)
    return build_agent(settings, model=scripted(*replies), person=person, parts=parts)


def results_of(agent):
    return [message for message in agent.history if isinstance(message, Result)]


async def results(root, *calls, **options):
    """What comes of these calls, made in one reply."""
    async with agent_in(root, Reply(calls=calls), "Done.", **options) as agent:
        finished = await agent.run("Go.")
    assert finished.exit_reason == "completed", finished.error
    return results_of(agent)[-len(calls) :]


async def result(root, one, **options):
    return (await results(root, one, **options))[0]


def set_rules(root, **permissions):
    path = root / ".decode/settings.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"permissions": permissions}), encoding="utf-8")
    return path


def assert_paired(history):
    """Every call is followed by its result before anything else is said."""
    waiting = []
    for message in history:
        if isinstance(message, Result):
            waiting.remove(message.call_id)
        else:
            assert not waiting
            waiting = [each.id for each in getattr(message, "calls", ())]
    assert not waiting


async def pid_in(path):
    """The process id that a command writes to `path`, once it has."""
    async with asyncio.timeout(90):
        while not (path.exists() and path.read_bytes().endswith(b"\n")):
            await asyncio.sleep(0.01)
    return int(path.read_bytes())


def has_ended(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False
