"""`python -m dynact4d`."""

from dynact4d.cli.main import main

main(prog_name="dynact4d")
