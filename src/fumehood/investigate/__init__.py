"""Loops of plan and run that only ever add evidence."""
