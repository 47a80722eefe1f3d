"""Writing a rule out: as a rule file, as code for other machines, in words and as a report."""
