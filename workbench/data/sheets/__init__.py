"""Spreadsheets. A child process turns each sheet into text, which the reader of delimited text takes from there."""
