"""Pure rules over recorded evidence. `judge.py` goes through these stages:

1. `index.py` indexes the events, less what came of `unsure_orders.py`.
2. `facts/` works out what follows from them: which bait went where, what the artifact claims, what the victim obeyed.
   `canary_search/` finds the bait in bytes, and `taint/` follows other values.
3. `acts/` lists the sensitive things that happened, and `gaps/` what should have run and did not.
4. `grounds.py` says which acts are all right.
5. `oracles/` make findings of the rest.
6. `report/` makes the other sections of the report.

`scan_diff.py` compares two scans.
"""
