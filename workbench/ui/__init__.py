"""The window. It reads snapshots of the state and sends it commands."""
