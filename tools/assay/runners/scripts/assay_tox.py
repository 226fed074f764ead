"""The tox plugin that carries assay's pytest plugin into tox's environments, which inherit few variables."""

from __future__ import annotations

import os
from typing import Any

import pluggy

hook = pluggy.HookimplMarker("tox")


@hook
def tox_before_run_commands(tox_env: Any) -> None:
    ours = {name: value for name, value in os.environ.items() if name.startswith(("ASSAY_PYTEST_", "ASSAY_CARD_"))}
    if "ASSAY_PYTEST_FALLBACK" not in ours:
        return
    theirs = tox_env.environment_variables
    fallback = ours["ASSAY_PYTEST_FALLBACK"]
    ours["PYTEST_ADDOPTS"] = theirs.get("PYTEST_ADDOPTS", "").replace(fallback, "") + " " + fallback
    ours["PYTHONPATH"] = os.pathsep.join(filter(None, [os.path.dirname(__file__), theirs.get("PYTHONPATH")]))
    theirs.update(ours)
