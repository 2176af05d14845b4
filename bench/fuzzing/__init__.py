"""The parts of bench/fuzz.py. `targets` is the table, `engine` runs one row, and each `feed_*` holds harnesses."""
