"""One reader for each format that users keep their data in."""
