"""What computed a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provenance:
    """The backend that computed a result, and the versions of the packages that it used."""

    backend: str
    versions: dict[str, str]

    def __str__(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        return f"Backend: {self.backend} ({versions})."
