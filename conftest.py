"""What every pytest run here shares: the `--full` flag, and how nbval runs a notebook."""

import os
import tempfile

import pytest

# Bundled projects and benchmark corpora hold deliberate bugs, and work/ is the learner's.
collect_ignore = ["decode_lite", "decode_ops", "decode_course", "decode_cli", "benchmarks", "work"]

#: What may differ between two runs of a notebook, besides paths.
CHANGING = {
    r"\b\d{8}-\d{6}-[0-9a-f]{6}\b": "SESSION",
    r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?": "DATE",
    r"\b(\d+\.\d+ ?(s|seconds)|\d+(\.\d+)? ?ms)\b": "TIME",
    r"git version [\w.]+( \(.*?\))?": "GIT",
}


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_configure(config):
    """Notebooks run in this environment's kernel, keyless, with a throwaway DECODE_HOME."""
    if not _runs_notebooks(config):
        return
    config.option.nbval_current_env = not config.option.nbval_kernel_name
    home, patch = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
    config.add_cleanup(home.cleanup)
    config.add_cleanup(patch.undo)
    for name in [name for name in os.environ if name.startswith("DECODE_")]:
        if not name.startswith("DECODE_TEST_"):
            patch.delenv(name)
    patch.setenv("DECODE_HOME", home.name)


def pytest_collection_modifyitems(config, items):
    if not (config.option.full or "full" in config.option.markexpr):
        config.hook.pytest_deselected(items=[item for item in items if _is_full(item)])
        items[:] = [item for item in items if not _is_full(item)]
    if _runs_notebooks(config):
        from decode_course.execute import machine_paths

        for notebook in {item.parent for item in items if item.path.suffix == ".ipynb"}:
            notebook.sanitize_patterns.update(machine_paths() | CHANGING)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A notebook's cells share a kernel, so they go to one worker, in order."""
    from xdist.scheduler import LoadFileScheduling

    return LoadFileScheduling(config, log) if _runs_notebooks(config) else None


def _runs_notebooks(config):
    return config.getoption("nbval", False) or config.getoption("nbval_lax", False)


def _is_full(item):
    return item.get_closest_marker("full") is not None
