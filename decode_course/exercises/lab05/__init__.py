"""Lab 5: a harness that cannot be fooled."""

#: The lab rebuilds this package, so an answer may not call any of it.
OURS = ("decode_ops.ralph",)
