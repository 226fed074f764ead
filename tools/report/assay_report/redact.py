"""Removes from text what must not be published: credentials, the values of secret-looking variables, and home folders.

The rules are those of tools/assay/base/redact.cc, and the tests hold both to the same examples. They are applied to
everything that the page shows, since a log, or a record of an earlier release, has not been through assay's own.
"""

import os
import re
from collections.abc import Iterator, Mapping

_HIDDEN, _ELLIPSIS = "***", "..."
_SHORTEST_SECRET = 6  # A shorter value would be found in ordinary text.
_SHORTEST_PIECE = 4  # Of a secret that was cut.

_SECRET_NAME = re.compile(
    r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(?:TOKEN|(?:API|ACCESS|PRIVATE)KEY)(?![a-z])|"
    r"(?<![a-z])(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|BEARER|COOKIE|DSN|JWT|WEBHOOK|SIG|SIGNATURE)(?![a-z])|[_-]PWD$",
    re.IGNORECASE,
)
_NAME_OF_A_PLACE = re.compile(r"_(?:FILE|PATH|DIR|SOCK)$|^GIT_CONFIG_KEY_", re.IGNORECASE)
_SETTING = re.compile(r"enabled?|disabled?|default|always|required|optional|[\d.]{1,7}|\*+", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_URL_CREDENTIALS = re.compile(
    r"""://(?:[^\s/"'<>]+(?=@)|"""  # user:password@ or token@
    r"""[^\s/:@"'<>]*:(?!\d+[/?])[^\s@"'<>]{1,200}(?=@)|"""  # A password that holds a slash.
    r"""[^\s/@"'<>]+(?=\.\.\.(?!\.)))"""  # Cut before the @ could follow.
)
_HEADER_CREDENTIALS = re.compile(r"\b((?:Bearer|[Aa]uthorization: (?:Basic|[Tt]oken)) )[\w.~+/=-]{12,}", re.ASCII)
# NAME=VALUE in a URL's query, and in capitals as a shell or a dump of the environment has it.
_ASSIGNMENT = re.compile(r"""((?<=[?&])[\w-]+|\b[A-Z][A-Z0-9_]*)(=["']?)([^\s&?"'$<>]+)""", re.ASCII)
# Only in paths that leave the repository: src/home/page.cc and src/root/ stay.
_USUAL_HOME = re.compile(
    r"(?<![\w./~}*-])(-\w+|file://)?(?:\.\.+(?:/\.\.)*)?"
    r"""(?:(?:/[\w.@+-]+){0,12}?/(?:homes?\d*|Users)/[^\s/"'`:;,=()<>\[\]\\]+|/root(?![\w-]|\.\w))""",
    re.ASCII,
)


def is_secret(name: str, value: str) -> bool:
    """HF_TOKEN and PGPASSWORD are secret-looking. TOKENIZERS_PARALLELISM and HF_TOKEN_PATH are not."""
    return _could_be_secret(value) and bool(_SECRET_NAME.search(name)) and not _NAME_OF_A_PLACE.search(name)


def _could_be_secret(value: str) -> bool:
    """Switches and small numbers are settings, whatever the variable is called."""
    return len(value) >= _SHORTEST_SECRET and not _SETTING.fullmatch(value)


def _secrets_in(environment: Mapping[str, str]) -> Iterator[str]:
    """Output is read by lines, so each line of a value counts."""
    for name, value in environment.items():
        yield from (line for line in map(str.strip, value.split("\n")) if is_secret(name, line))
        if (password := _PASSWORD_IN_URL.search(value)) and _could_be_secret(password[1]):
            yield password[1]


def _without_pieces(text: str, secret: str) -> str:
    """assay cuts long lines at the end, and test runners cut long values in the middle."""
    sizes = range(len(secret), _SHORTEST_PIECE - 1, -1)
    parts = text.split(_ELLIPSIS)
    for cut in range(1, len(parts)):
        before, after = parts[cut - 1 : cut + 1]
        if start := next((size for size in sizes if before.endswith(secret[:size])), 0):
            parts[cut - 1] = before[:-start] + _HIDDEN
        if end := next((size for size in sizes if after.startswith(secret[-size:])), 0):
            parts[cut] = _HIDDEN + after[end:]
    return _ELLIPSIS.join(parts)


def _hide_assigned(match: re.Match[str]) -> str:
    name, equals, value = match.groups()
    return name + equals + (_HIDDEN if is_secret(name, value) else value)


def _home_patterns(home: str) -> Iterator[re.Pattern[str]]:
    """A home of one level, such as /app, is also the end of relative paths that have nothing to do with it."""
    if not home.startswith("/"):
        return
    for path in sorted({home.strip("/"), os.path.realpath(home).strip("/")} - {""}, key=len, reverse=True):
        start = "" if "/" in path else r"(?<![\w.~-])"
        yield re.compile(rf"{start}/{re.escape(path)}(?![\w-])", re.ASCII)


class Redactor:
    """Secrets become "***", and home folders "~"."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._secrets = sorted(_secrets_in(environment), key=len, reverse=True)  # One may hold another.
        self._homes = list(_home_patterns(environment.get("HOME", "")))

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = _without_pieces(text.replace(secret, _HIDDEN), secret)
        text = _URL_CREDENTIALS.sub("://" + _HIDDEN, text)
        text = _HEADER_CREDENTIALS.sub(r"\1" + _HIDDEN, text)
        text = _ASSIGNMENT.sub(_hide_assigned, text)
        for home in self._homes:
            text = home.sub("~", text)
        return _USUAL_HOME.sub(r"\1~", text)
