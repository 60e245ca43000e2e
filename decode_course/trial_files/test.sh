#!/bin/bash
# The reward is 1 only if the hidden check reaches its last line.
echo 0 > /logs/verifier/reward.txt
python -BES -X utf8 -c '
exec(open("/tests/hidden.py").read(), {"__name__": "__main__"})
with open("/logs/verifier/reward.txt", "w") as reward:
    reward.write("1")'
