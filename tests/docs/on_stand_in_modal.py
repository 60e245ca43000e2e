"""`decode-lite`, with the stand-in in the place of Modal. It remembers a deployment."""

import json
import os
import sys
from pathlib import Path

from decode_cli.main import main
from tests.ops.headless.stand_in_app import Cloud

if __name__ == "__main__":
    state, words = Path(os.environ["STAND_IN_MODAL"]), sys.argv[1:]
    cloud = Cloud(state)
    sys.modules["modal"] = cloud.module
    cloud.secrets["decode-lite"] = json.loads((state / "secret").read_bytes())
    try:
        if (state / "deployed").exists():
            main(["remote", "deploy"])
        code = main(words)
        if words == ["remote", "deploy"]:
            (state / "deployed").touch()
    finally:
        for sandbox in cloud.module.created:
            sandbox.end()
    sys.exit(code)
