"""Files larger than memory.

`chunks` cuts them up and `passing` makes the user's edits to each chunk. `fitting` learns a rule from one such pass,
during which `sampling` keeps some rows in a `reservoir`, and `summing` keeps sums over them all.
"""
