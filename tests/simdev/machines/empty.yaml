# No key at all.
