"""Where the network runs."""

import torch

from dynact4d.base.errors import InputError


def choose_device(name: str | None) -> torch.device:
    """The device of that name; by default a CUDA GPU if there is one, or else the CPU."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error
    return device
