"""Arrays, blocks of rows, errors, options, progress and traces. Nothing here knows of a model."""
