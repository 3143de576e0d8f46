# The defaults of both versions.
version: [1, 2]
