"""The sacrificial agent."""
