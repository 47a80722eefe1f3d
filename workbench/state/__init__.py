"""Everything that the window shows, and the commands that change it. No Qt."""
