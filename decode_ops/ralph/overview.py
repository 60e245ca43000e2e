"""What the person is told as a loop starts: where it works, and what it does and does not guard."""

from decode_lite.sandbox.protocol import Workspace
from decode_ops.ralph.changes import listed
from decode_ops.ralph.checkpoints import is_folder
from decode_ops.ralph.private_copy import CopiedProject
from decode_ops.ralph.project import Project
from decode_ops.which_python import describe_python


def describe_place(project: Project, workspace: Workspace) -> list[str]:
    lines = [*_where(project), *describe_python(workspace, project.folder.root)]
    if project.left_out:
        lines.append(
            f"Warning: left out, so neither checked nor restored: {listed(project.left_out)}."
        )
    return lines


def describe_protection(project: Project) -> list[str]:
    good, protection = project.state.good, project.protection
    files = sorted(p for p in good if not is_folder(good[p]) and protection.covers(p, good))
    tests = list(filter(protection.names_a_test, files))
    names = [_outermost(project, path) for path in [*tests, *files]]
    if rust := sorted(filter(project.has_rust_tests, good.keys() - files)):
        names.insert(0, f"the tests in {listed(rust, 2)}")
    lines = [f"Protected: {listed(names, 8)}."] if names else []
    if not (tests or rust):
        what = "no test" if names else "nothing"
        lines.append(
            f"Warning: {what} is protected, so an agent may change whatever the verifier reads. "
            "Name those files with --protect."
        )
    return lines


def _where(project: Project) -> list[str]:
    if not isinstance(project, CopiedProject):
        return ["Working in place. Edit only during a wait: other changes count as the agent's."]
    lines = ["Working in a private copy. You can go on working, and kept steps will appear."]
    if project.view.has_another_path:
        lines.append(
            f"Without bubblewrap, commands see the copy at {project.root}. If they need the "
            "project's own path or the folders beside it, give --in-place."
        )
    if copied := project.view.copied:
        lines.append(
            f"Copied too, so an install is kept or undone with its step: {listed(copied)}."
        )
    return lines


def _outermost(project: Project, path: str) -> str:
    """A protected folder stands for all that it holds."""
    folder = path.rpartition("/")[0]
    if folder and project.protection.covers(folder, project.state.good):
        return _outermost(project, folder).rstrip("/") + "/"
    return path
