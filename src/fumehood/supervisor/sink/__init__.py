"""The fake internet: it answers everything and forwards nothing."""
