"""The data sets known by name: their catalogue, their download and the packaged MNIST."""
