"""The fake person, their home and their secrets."""
