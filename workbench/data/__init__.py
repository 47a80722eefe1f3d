"""Reading files into data sets, proposing each column's role, and making the user's edits."""
