"""A reader of the manual, who has a checkout of assay and follows a page in a folder of their own."""

import shutil
from pathlib import Path

from transcript import ROOT, differences, follow, readers_environment


class Reader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = readers_environment(folder, [ROOT / "build/bin"])

    def start(self, page: str) -> None:
        """Follows a page that starts in the checkout."""
        shutil.copytree(
            ROOT / "examples", self.folder / "assay/examples", ignore=shutil.ignore_patterns("build*", "target")
        )
        self.go_on(page, "assay")

    def go_on(self, page: str, project: str) -> None:
        steps = follow((ROOT / page).read_text(), self.folder / project, self.env)
        assert steps, f"{page} has no commands"
        wrong = differences(steps)
        assert not wrong, f"{page} does not run as written:\n{wrong}"
