"""What an agent, an editor or git runs on its own. Start with `hook_files.py`."""
