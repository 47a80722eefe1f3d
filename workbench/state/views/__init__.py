"""What each plot draws, worked out on arrays so that it can run off the GUI thread."""
