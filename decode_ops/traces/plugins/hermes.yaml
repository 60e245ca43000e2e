# Written by `decode-lite hook install`, which may replace it.
name: decode-lite
version: "1.0"
description: Tells the agent what past runs in this folder learned
provides_hooks:
  - pre_llm_call
