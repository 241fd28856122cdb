"""Where the notebooks, their data and their committed results live."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_SHIPPED = _PACKAGE / "_shipped"

#: The folder that holds notebooks/ and data/: a copy inside the wheel, or else the clone.
HOME = _SHIPPED if _SHIPPED.is_dir() else _PACKAGE.parents[1]

#: What `deltapi study` runs. It lies apart from all that users are invited to edit, and the
#: notebook studies/your_data is an executed copy of it.
TEMPLATE = _PACKAGE / "study" / "template.py"
_COPY = Path("notebooks", "studies", "your_data.py")


@dataclass(frozen=True)
class Notebook:
    """A notebook of the compendium, known by the script notebooks/GROUP/NAME.py of its pair."""

    script: Path

    def __str__(self) -> str:
        return f"{self.group}/{self.script.stem}"

    @property
    def source(self) -> Path:
        """The script, which the template's copy lacks until a user saves an edit."""
        return TEMPLATE if self.script == HOME / _COPY and not self.script.exists() else self.script

    @property
    def home(self) -> Path:
        return self.script.parents[2]

    @property
    def group(self) -> str:
        return self.script.parent.name

    @property
    def ipynb(self) -> Path:
        return self.script.with_suffix(".ipynb")

    @property
    def small_parameters(self) -> Path:
        """Exists only for a notebook that is too long for the tests at its full size."""
        return self.script.with_suffix(".small.yaml")

    @property
    def figures(self) -> Path:
        return self.home / "figures" / str(self)

    def reference(self, *, small: bool = False) -> Path:
        return self.home / "data" / "results" / f"{self}{'.small' if small else ''}"


def notebooks(*names: str, home: Path = HOME) -> list[Notebook]:
    """The notebooks that `names` pick, each as GROUP, NAME or GROUP/NAME; all if there are none."""
    # A leading underscore marks a plain module that the notebooks beside it import.
    scripts = {*home.glob("notebooks/*/[!_]*.py"), *[HOME / _COPY] * (home == HOME)}
    known = [Notebook(path) for path in sorted(scripts)]
    picked = []
    for name in names:
        matches = [n for n in known if name in (n.group, n.script.stem, str(n))]
        if not matches:
            raise ValueError(f"No notebook {name!r}. Choose from: {', '.join(map(str, known))}.")
        picked += matches
    return list(dict.fromkeys(picked)) if names else known
