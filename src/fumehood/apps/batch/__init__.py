"""Many targets at once, on one machine or on many. Start with `run.py`."""
