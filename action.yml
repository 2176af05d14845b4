name: Fumehood
description: Run the checked-out MCP server, skill or repository in a chamber full of fake credentials, and fail on what it does.
branding:
  icon: shield
  color: orange

inputs:
  path:
    description: The folder or file to scan, in the workspace.
    default: .
  fail-on:
    description: Fail on a finding at or above note, exposure, suspicious or malicious. An inconclusive scan always fails.
    default: suspicious
  accept:
    description: The path of a file of accepted findings. It is read from the default branch, and never from the checkout.
    default: ""
  options:
    description: More options for `fumehood scan`, quoted as for a shell. Nothing in them is expanded.
    default: ""
  token:
    description: Reads the accept file, and nothing else.
    default: ${{ github.token }}

outputs:
  verdict:
    description: clean, inconclusive, suspicious or malicious. Empty if nothing was judged.
    value: ${{ steps.scan.outputs.verdict }}
  sarif:
    description: The path of the report as SARIF, less the accepted findings.
    value: ${{ steps.scan.outputs.sarif }}
  report:
    description: The path of the report as JSON.
    value: ${{ steps.scan.outputs.report }}

runs:
  using: composite
  steps:
    # Inputs travel as variables, so that none is ever part of a script.
    - id: scan
      shell: bash
      working-directory: ${{ runner.temp }}
      run: exec bash "$GITHUB_ACTION_PATH/action.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_TOKEN: ${{ inputs.token }}
