"""Record a run, then replay it, rerun its tools, fork it or compare it. See docs/replay.md."""

from decode_lite.replay.atif import to_atif
from decode_lite.replay.comparing import compare
from decode_lite.replay.forking import fork
from decode_lite.replay.recorder import record
from decode_lite.replay.recording import Recording, load, replay
from decode_lite.replay.rerunning import rerun

__all__ = ["Recording", "compare", "fork", "load", "record", "replay", "rerun", "to_atif"]
