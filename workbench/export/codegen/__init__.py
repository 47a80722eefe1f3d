"""Generated code: a `Builder` lowers a rule to one tree of operations, and an emitter writes that in each language."""
