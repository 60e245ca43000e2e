"""Plays Modal's servers. The real SDK defines the app, and its function really runs, here."""

import asyncio
import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import modal as sdk
from modal._logs_manager import FunctionCallLogsManager, FunctionLogsManager
from modal.exception import NotFoundError
from modal.types import LogEntry

from tests.ops.sandboxes import stand_in_modal
from tests.ops.sandboxes.stand_in_modal import like


class Cloud:
    """`module` goes in `sys.modules`. It has no call that would reach a server."""

    def __init__(self, state):
        self.secrets, self.functions, self.calls, self.interrupt = {}, {}, {}, False
        self.module = module = stand_in_modal.module(state)
        lookup, module.App = module.App.lookup, like(sdk.App, self._app)
        module.App.lookup, module.exception = lookup, sdk.exception
        module.Image.from_registry = like(sdk.Image.from_registry, self._image)
        module.Volume = SimpleNamespace(from_name=sdk.Volume.from_name)  # It is lazy.
        module.Secret = SimpleNamespace(from_name=like(sdk.Secret.from_name, self._secret))
        module.Function = SimpleNamespace(from_name=like(sdk.Function.from_name, self._function))
        from_id = like(sdk.FunctionCall.from_id, self._from_id)  # Its signature shows `cls`.
        module.FunctionCall = SimpleNamespace(from_id=partial(from_id, None))

    def _from_id(self, cls, call_id):
        return _find(self.calls, call_id)

    def _image(self, tag):
        image, self.sent = stand_in_modal.Image(tag), {}

        def add(source, target, **options):
            self.packages, self.sent[target] = image.packages, source
            real = sdk.Image.from_registry(tag).add_local_dir(source, target, **options)
            real.add_local_dir = add
            return real

        image.add_local_dir = add
        return image

    def _secret(self, name):
        def hydrate():
            self.environment = _find(self.secrets, name)
            return sdk.Secret.from_name(name)

        return SimpleNamespace(hydrate=like(sdk.Secret.hydrate, hydrate))

    def _app(self, name, **options):
        real, defined = sdk.App(name, **options), {}

        def function(**options):
            def define(body):
                real.function(**options)(body)
                secret = self.environment if options.get("secrets") else {}
                defined[name, body.__name__] = body, secret | options["env"]

            return define

        deploy = like(sdk.App.deploy, lambda: self.functions.update(defined))
        return SimpleNamespace(function=function, deploy=deploy)

    def _function(self, app, name):
        body, env = _find(self.functions, (app, name))

        def spawn(*args):
            out, err = io.StringIO(), io.StringIO()
            with patch.dict(os.environ, env), redirect_stdout(out), redirect_stderr(err):
                answer = asyncio.run(body(*json.loads(json.dumps(args))))
            said = {"stderr": err.getvalue(), "stdout": out.getvalue()}
            return self._call(answer, [LogEntry(v, None, k, "", []) for k, v in said.items()])

        def tail(entries):
            return [entry for call in self.calls.values() for entry in call.logs.fetch()][-entries:]

        logs = SimpleNamespace(tail=like(FunctionLogsManager.tail, tail))
        return SimpleNamespace(spawn=like(sdk.Function.spawn, spawn), logs=logs)

    def _call(self, answer, entries):
        def get():
            if self.interrupt:
                raise KeyboardInterrupt
            return json.loads(json.dumps(answer))

        call = SimpleNamespace(object_id=f"fc-{len(self.calls)}", cancelled=False)
        call.get = like(sdk.FunctionCall.get, get)
        call.cancel = like(sdk.FunctionCall.cancel, lambda: setattr(call, "cancelled", True))
        call.logs = SimpleNamespace(
            fetch=like(FunctionCallLogsManager.fetch, lambda: entries),
            stream=like(FunctionCallLogsManager.stream, lambda: entries),
        )
        self.calls[call.object_id] = call
        return call


def _find(things, key):
    if key not in things:
        raise NotFoundError(f"{key} was not found.")
    return things[key]
