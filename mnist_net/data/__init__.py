"""Files in, one `Dataset` type out."""
