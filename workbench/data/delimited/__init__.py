"""The reader of delimited text: it finds the table in a file, its header and each column's type, then parses it."""
