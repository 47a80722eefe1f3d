"""Files larger than memory.

`chunks` cuts them up and `passing` makes the user's edits to each chunk. `fitting` gathers what a rule needs
from one such pass, with a `reservoir` of rows.
"""
