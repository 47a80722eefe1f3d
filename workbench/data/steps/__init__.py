"""Table steps: what reshapes a table between the file and the data set, such as a pivot or a join."""
