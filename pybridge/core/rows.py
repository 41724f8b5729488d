"""The count of the rows that an analysis used and left out."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Rows:
    """How many rows were given and used, and how many values each column lacked."""

    total: int
    used: int
    missing: dict[str, int] = field(default_factory=dict)

    @property
    def dropped(self) -> int:
        return self.total - self.used

    def flow(self, analysed: dict[str, int] | None = None) -> pd.DataFrame:
        """From the rows given to those used, which `analysed` breaks down."""
        steps = [("In the data", "", self.total), ("Left out", "", self.dropped)]
        steps += [("Left out", f"lacking {name}", count) for name, count in self.missing.items()]
        steps.append(("Analysed", "", self.used))
        steps += [("Analysed", which, count) for which, count in (analysed or {}).items()]
        table = pd.DataFrame(steps, columns=["Stage", "Of which", "Rows"])
        return table.set_index(["Stage", "Of which"]).map("{:,}".format)

    def __str__(self) -> str:
        if not self.dropped:
            return "1 row used." if self.total == 1 else f"All {self.total:,} rows used."
        columns = ", ".join(f"{name}: {count:,}" for name, count in self.missing.items())
        return (
            f"{self.used:,} of {self.total:,} rows used; {self.dropped:,} left out for missing "
            f"values ({columns})."
        )
