"""STDF V4, the datalog of semiconductor testers.

`records` cuts the stream up, `results` and `catalogue` say what each result is, `runs` gives it to its part,
and `reader` makes the table.
"""
