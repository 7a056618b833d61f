"""Tables of text, with an image on each line."""
