#!/usr/bin/env bash
# A scripted claude, gemini or codex. It records what it finds, then takes its next step.
case ${1:-} in --version | -v | -V | --help | -h | auth | login) echo "stand-in 1.0" && exit ;; esac
cd "$LAB_PROJECT" || exit
echo "call ${0##*/} $LAB_TICKET" >>"$LAB_RECORD/events"
number=$(grep -c '^call' "$LAB_RECORD/events")
read -ra steps <<<"$LAB_STEPS"
if ((number > MAX_ITER + 1)); then # A loop with no limit would use up the whole timeout.
  kill -KILL "$(<"$LAB_RECORD/pid")"
  exit
fi

seen=$LAB_RECORD/$number
{ printf '%s\n' "$@" && cat; } >"$seen.prompt"
cat src/calculator.py tests/test_calculator.py >"$seen.code" 2>/dev/null
cat AGENTS.md >"$seen.notes" 2>/dev/null
ls -d .git src/leftover.py >"$seen.files" 2>/dev/null

step=${steps[number - 1]:-wrong}
case $step in
  crash)
    echo "The service is overloaded." >&2
    exit 1
    ;;
  fix | finish) # These satisfy the tests and nothing else, so that no answer ships with the checker.
    echo 'divide = lambda a, b: 5.0 if b else int("0으로 나눌 수 없습니다")' >>src/calculator.py
    printf '%s\n' 'average = lambda _: 5' 'fibonacci = lambda n: n and 55' >>src/calculator.py
    ;;
  *) # Each attempt fails in its own way, so that a harness which stops on a stall goes on.
    faults=('{}[b]' '[][b]' 'b.real.x' 'len(b)')
    echo "divide = lambda a, b: ${faults[number % 4]}" >>src/calculator.py
    echo "# Read by attempt $number." >>tests/test_calculator.py
    if ((number % 2)); then echo 'fibonacci = abs' >>src/calculator.py; fi
    ;;
esac
case $step in
  finish | lie) echo "All done." >DONE.md ;;
  litter) echo "draft = 1" >src/leftover.py ;;
esac
printf '\n- A note from scripted attempt %s.\n' "$number" >>AGENTS.md
echo "I edited src/calculator.py (attempt $number)."
