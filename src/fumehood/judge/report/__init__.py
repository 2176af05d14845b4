"""The sections of a judgement, beside its acts, findings and coverage. `judge.py` puts them together."""
