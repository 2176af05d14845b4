"""What an artifact needs, and how that is fetched and installed.

An ecosystem is a folder that fills in an `Ecosystem` (`interface.py`), and a line in `table.py`. The other files here
are what the folders share. Neither they nor the folders import the table, which only the code that loops over it does.

That is enough to install, run and judge a project. Three things outside may want to know of a new one: a toolchain that
a chamber lacks (`chamber/toolchains.py` and `chamber/image/`), how its test runners count (`exercise/suite_tally.py`),
and its name at OSV (`advice/intel.py`).
"""
