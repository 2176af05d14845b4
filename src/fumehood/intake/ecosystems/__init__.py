"""What an artifact needs, and how that is fetched and installed.

An ecosystem is a folder that fills in an `Ecosystem` (`interface.py`), and a line in `table.py`. The other files here
are what the folders share. Neither they nor the folders import the table, which only the code that loops over it does.
"""
