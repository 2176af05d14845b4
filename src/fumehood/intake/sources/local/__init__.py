"""The configs, skills and code that lie on the host, as entries. Only what a scan needs is taken."""
