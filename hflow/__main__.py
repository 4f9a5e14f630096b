"""`python -m hflow`, which is what `torchrun -m hflow` starts."""

from hflow.cli import main

if __name__ == "__main__":
    main()
