"""Training images that MNIST lacks, made at run time: other forms of digits, and non-digits."""
