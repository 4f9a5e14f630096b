"""Files that a manifest names: the user's own, or public ones fetched by URL and checksum."""

import os
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, StringConstraints, ValidationInfo, model_validator

from dynact4d.base.errors import InputError
from dynact4d.base.files import cache_dir, sha256
from dynact4d.base.spec import Spec


class Asset(Spec):
    """A path relative to the manifest or, with `url` and `sha256`, a name in the download cache."""

    file: Annotated[str, Field(min_length=1)]
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)] | None = None
    _folder: Path | None = PrivateAttr(default=None)

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        return {"file": os.fspath(data)} if isinstance(data, str | os.PathLike) else data

    @model_validator(mode="after")
    def _anchor(self, info: ValidationInfo) -> Self:
        if self.url:
            if not self.sha256:
                raise ValueError(f"{self.file!r} has a url, so it needs a sha256")
            name = PureWindowsPath(self.file)
            if name.anchor or ".." in name.parts or self.file.startswith("~"):
                raise ValueError(
                    f"a download's file must be a relative path without '..', found {self.file!r}"
                )
        if info.context and self._folder is None:
            self._folder = info.context["folder"]
        return self

    def path(self) -> Path:
        """The file on this machine, downloaded first if need be, and checked against its checksum."""
        name = Path(self.file.replace("\\", "/")).expanduser()
        beside = (self._folder or Path()) / name
        library = [Path(folder) / name] if (folder := os.environ.get("DYNACT4D_ASSETS")) else []
        for path in [*library, beside] if self.url else [beside, *library]:
            if path.is_file():
                if self.sha256 and (found := sha256(path)) != self.sha256:
                    raise InputError(f"{path}: expected SHA-256 {self.sha256}, found {found}")
                return path
        if not self.url:
            raise InputError(f"{beside}: no such file")
        return self._download(self.url, cache_dir() / "assets" / name)

    def digest(self) -> str:
        """SHA-256 of the content. A declared one is trusted, so nothing is downloaded."""
        return self.sha256 or sha256(self.path())

    def _download(self, url: str, target: Path) -> Path:
        import pooch

        pooch.get_logger().setLevel("WARNING")
        try:
            return Path(pooch.retrieve(url, self.sha256, fname=target.name, path=target.parent))
        except ValueError as error:
            raise InputError(f"{self.file}: the download from {url} lacks SHA-256 {self.sha256}") from error
        except OSError as error:
            raise InputError(
                f"{self.file}: cannot download it from {url} ({type(error).__name__}). Save it as {target}, "
                f"or as {self.file} in a folder that DYNACT4D_ASSETS names"
            ) from error
