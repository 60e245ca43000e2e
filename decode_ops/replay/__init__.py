"""Record a run, then replay it, rerun its tools, fork it or compare it. See docs/replay.md."""

from decode_ops.replay.atif import to_atif
from decode_ops.replay.comparing import compare
from decode_ops.replay.forking import fork
from decode_ops.replay.recorder import record
from decode_ops.replay.recording import Recording, load, replay
from decode_ops.replay.rerunning import rerun

__all__ = ["Recording", "compare", "fork", "load", "record", "replay", "rerun", "to_atif"]
