"""`python -m decode_lite` is the `decode-lite` command."""

from decode_lite.base.packages import plugin

raise SystemExit(plugin("main")())
