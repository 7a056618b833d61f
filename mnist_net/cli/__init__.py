"""The commands: commands.py declares them all, and each has a file for its work."""
