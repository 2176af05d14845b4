"""Running the hooks and scripts of a skill, a plugin or a folder."""
