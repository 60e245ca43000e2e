# Save as .github/workflows/decode-lite.yml. decode-lite's docs/headless.md lists what to set first.
name: decode-lite

on:
  workflow_dispatch:
    inputs:
      task:
        description: What the agent should do
        required: true
      verify:
        description: A command that must pass at the end
        required: true
        default: python -m pytest -q

permissions: {}

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # To push the branch.
    steps:
      - name: Set up bubblewrap
        # Ubuntu 24.04 lets a program make user namespaces only if an AppArmor profile says so.
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo tee /etc/apparmor.d/bwrap <<'PROFILE'
          abi <abi/4.0>,
          include <tunables/global>
          profile bwrap /usr/bin/bwrap flags=(unconfined) {
            userns,
          }
          PROFILE
          sudo apparmor_parser --replace /etc/apparmor.d/bwrap

      - name: Install decode-lite
        # Add your project's test dependencies here: the agent's commands have no network.
        env:
          SOURCE: ${{ vars.DECODE_LITE_SOURCE }}
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install "${SOURCE:?Set the variable DECODE_LITE_SOURCE}"
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"

      - name: Do the task and hand back a branch
        # What a person typed arrives in variables, so the shell never reads it as code.
        env:
          TASK: ${{ inputs.task }}
          VERIFY: ${{ inputs.verify }}
          DECODE_MODEL: ${{ vars.DECODE_MODEL }}
          DECODE_API_KEY: ${{ secrets.DECODE_API_KEY }}
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          # The runner would obey a line of the model's that starts with "::".
          echo "::stop-commands::$(openssl rand -hex 16)"
          # With exec, the signal that cancels the job reaches decode-lite.
          exec decode-lite run --repo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --yes --sandbox bubblewrap --timeout 600 --verify="$VERIFY" -- "$TASK"
