"""How a learner's functions replace the package's."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)


class Parts:
    """Replacements by name: `parts.use(decide)` is the learner's `decide`, if one was given."""

    def __init__(self, theirs: Mapping[str, Function] | Iterable[Function] = ()) -> None:
        named = theirs if isinstance(theirs, Mapping) else {f.__name__: f for f in theirs}
        self.theirs: dict[str, Function] = dict(named)

    def use(self, ours: F) -> F:
        """The function to call where the package would call `ours`."""
        return cast(F, self.theirs.get(ours.__name__, ours))
