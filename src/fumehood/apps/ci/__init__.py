"""What a check in CI needs around a scan: accepted findings, and the GitHub Action."""
