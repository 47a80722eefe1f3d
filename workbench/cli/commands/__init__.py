"""One module for each sub-command, with `declare(parser)` and `run(given, monitor)`."""
