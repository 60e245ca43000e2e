"""Tells source code and build output from other files, by their paths."""

from decode_ops.ralph.installs import installed_folder_of

_BUILD_FOLDERS = {"build", "dist", "out", "target", "coverage", ".next", ".nuxt", ".svelte-kit"}
_SOURCE = (
    *(".py", ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".go", ".rs", ".sh"),
    *(".c", ".cc", ".cpp", ".h", ".java", ".kt", ".rb", ".php", ".swift", ".cs"),
)


def is_in_build_folder(path: str) -> bool:
    return not _BUILD_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_source(path: str) -> bool:
    return path.endswith(_SOURCE) and not (is_in_build_folder(path) or installed_folder_of(path))
