"""Rules from good parts alone: the methods `screen` and `pat`."""
