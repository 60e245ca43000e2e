"""Plays the Modal SDK on the stand-in engine. Every call is bound to the real SDK's signature."""

import asyncio
import inspect
import os
import subprocess
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import modal as sdk
import psutil
from modal.container_process import ContainerProcess
from modal.io_streams import MAX_BUFFER_SIZE, StreamWriter

from decode_ops.sandboxes.container import PYTEST_MODULES, mount

ENGINE = Path(__file__).with_name("stand_in_engine.py")


def like(real, fake):
    """`fake`, callable only as `real` is. A coroutine function is reached through `.aio`."""
    signature = inspect.signature(real)
    receiver = [None] if next(iter(signature.parameters), None) == "self" else []

    def checked(*args, **kwargs):
        signature.bind(*receiver, *args, **kwargs)
        return fake(*args, **kwargs)

    if inspect.iscoroutinefunction(fake):
        assert callable(real.aio)
        return SimpleNamespace(aio=checked)
    return checked


class Image:
    def __init__(self, tag):
        self.tag, self.files, self.packages = tag, {}, []
        self.pip_install = like(sdk.Image.pip_install, self._install)
        self.add_local_file = like(sdk.Image.add_local_file, self._add)

    def _install(self, *packages):
        assert not self.files, "the SDK allows no build step after add_local_file"
        self.packages += [package.split("==")[0] for package in packages]
        return self

    def _add(self, source, target):
        self.files[target] = source
        return self


class Sandbox:
    def __init__(self, state, image, options):
        self.options, self.terminated, self.detached = options, False, False
        self.engine = [sys.executable, "-IS", ENGINE, state, "docker"]
        self.name = uuid.uuid4().hex
        modules = [*PYTEST_MODULES] if "pytest" in image.packages else []
        modules += ["psutil"] if "psutil" in image.packages else []
        site = Path(psutil.__file__).parents[1]
        paths = [path for name in modules for path in (site / name, site / f"{name}.py")]
        argv = [mount(path, f"/packages/{path.name}") for path in paths if path.exists()]
        argv += [mount(source, target) for target, source in image.files.items()]
        argv += [f"--env={k}={v}" for k, v in {**options["env"], "PYTHONPATH": "/packages"}.items()]
        argv += ["--network=none"] if options.get("block_network") else []
        argv += [f"--memory={options['memory'][1] * 2**20}", "--cap-drop=ALL", "--tmpfs=/tmp"]
        argv += ["--rm", f"--name={self.name}", "--entrypoint=bash", image.tag]
        self.holder = subprocess.Popen(
            [*self.engine, "run", *argv, "-c", "echo ready; read"], stdin=-1, stdout=-1
        )
        assert self.holder.stdout.readline() == b"ready\n"
        for name in ("exec", "poll", "terminate", "detach"):
            setattr(self, name, like(getattr(sdk.Sandbox, name), getattr(self, f"_{name}")))

    async def _poll(self):
        return self.holder.poll()

    async def _terminate(self):
        assert not self.detached, "the SDK refuses calls on a detached sandbox"
        self.end()

    async def _detach(self):
        self.detached = True

    def end(self):
        if not self.terminated:
            self.terminated = True
            self.holder.communicate()

    async def _exec(self, *argv, workdir, text):
        assert not text
        enter = ["exec", self.name, "env", "-C", workdir, *argv]
        client = subprocess.Popen([*self.engine, *enter], stdin=-1, stdout=-1)
        buffer, ended = bytearray(), []

        def write(data):
            buffer.extend(data)
            if len(buffer) > MAX_BUFFER_SIZE:
                raise BufferError("call drain")

        async def drain():
            await asyncio.to_thread(client.stdin.write, bytes(buffer))
            buffer.clear()
            if ended:
                client.stdin.close()

        async def stdout():
            while chunk := await asyncio.to_thread(os.read, client.stdout.fileno(), 65536):
                yield chunk

        async def wait():
            client.stdout.close()
            return await asyncio.to_thread(client.wait)

        stdin = SimpleNamespace(
            write=like(StreamWriter.write, write),
            write_eof=like(StreamWriter.write_eof, lambda: ended.append(True)),
            drain=like(StreamWriter.drain, drain),
        )
        wait = like(ContainerProcess.wait, wait)
        return SimpleNamespace(stdin=stdin, stdout=stdout(), wait=wait)


def module(state):
    """What to put in `sys.modules`. Its `created` lists every sandbox."""
    created = []

    async def create(*command, image, **options):
        created.append(Sandbox(state, image, options))
        return created[-1]

    return SimpleNamespace(
        App=SimpleNamespace(lookup=like(sdk.App.lookup, lambda name, **options: name)),
        Image=SimpleNamespace(from_registry=like(sdk.Image.from_registry, Image)),
        Sandbox=SimpleNamespace(create=like(sdk.Sandbox.create, create)),
        created=created,
    )
