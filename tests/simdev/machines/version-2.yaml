# The version may come after other keys.
cores: 4
version: 2
