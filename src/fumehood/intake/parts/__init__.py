"""What is in an artifact: its servers, skills, hooks, programs and projects. Start with `survey.py`."""
