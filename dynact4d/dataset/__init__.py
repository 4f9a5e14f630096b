"""The on-disk dataset format. Nothing outside this package knows a file name in it."""
