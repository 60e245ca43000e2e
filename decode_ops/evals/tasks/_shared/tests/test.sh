#!/bin/bash
# -I and -S keep the project, PYTHONPATH and any sitecustomize.py out of the judge.
exec python -I -S -B /tests/judge.py
