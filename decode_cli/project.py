"""`decode-lite project`: a small project with bugs in it, to try the agent on."""

import shutil
import sys
from argparse import Namespace

from decode_course.repositories import start_repository
from decode_course.scratch import fresh_copy
from decode_lite.base.errors import UsageError
from decode_ops.wording import printable


def main(args: Namespace) -> int:
    folder = args.dir.expanduser().absolute()
    if folder.is_symlink() or (folder.exists() and (folder.is_file() or any(folder.iterdir()))):
        raise UsageError(f"{folder} exists, and is left as it is. Delete it, or give a new name.")
    project = fresh_copy(args.name)
    (project / ".gitignore").write_text("__pycache__/\n", encoding="utf-8")
    if shutil.which("git"):
        start_repository(project)
    else:
        print("git is not installed, so --repo cannot use this project.", file=sys.stderr)
    shutil.copytree(project, folder, dirs_exist_ok=True)
    print(printable(f"The {args.name} project is in {folder}. Its tests fail."))
    return 0
