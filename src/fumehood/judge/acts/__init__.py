"""The sensitive acts, listed from events alone. Whether one is all right is for `grounds.py` to say."""
