"""Checks records against the schemas that assay's binaries declare."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from jsonschema import Draft7Validator, validators
from jsonschema.exceptions import best_match

Record = dict[str, Any]


class Refused(Exception):
    """Bad usage or input. The message names the cause."""


# Draft 7 takes 1.0 for an integer. assay's own reader does not, and nor may a check that goes by types.
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft7Validator, type_checker=Draft7Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
)


def _goes_by_type(rule: Record) -> bool:
    return rule.keys() <= {"type", "description", "items"} and rule.get("items", {}).keys() <= {"type"}


class _Kind:
    """jsonschema needs half a millisecond for a record, so it sees one record of each shape.

    A shape is all that the schema can tell apart: the fields, their types, the types in each list, and the values of
    the fields that have a rule beyond their type.
    """

    def __init__(self, schema: Record) -> None:
        rules = schema["properties"]
        self.newest: int = rules["version"]["maximum"]
        self._validator = _Validator(schema)
        self._by_value = [name for name, rule in rules.items() if not _goes_by_type(rule)]
        self._lists = [name for name, rule in rules.items() if "items" in rule]
        self._valid: set[object] = set()

    def check(self, record: Record) -> None:
        shape = (
            tuple(record),
            tuple(map(type, record.values())),
            repr([record.get(name) for name in self._by_value]),
            *[frozenset(map(type, items)) for items in map(record.get, self._lists) if type(items) is list],
        )
        if shape in self._valid:
            return
        if error := best_match(self._validator.iter_errors(record)):
            field = f"`{error.path[0]}` of " if error.path else ""
            raise Refused(f"{field}the {record['kind']} record: {error.message[:200]}")
        self._valid.add(shape)


@cache
def known_kinds() -> dict[str, _Kind]:
    schemas = (json.loads(file.read_bytes()) for file in (files("assay_report") / "schemas").iterdir())
    return {schema["title"]: _Kind(schema) for schema in schemas}


def checked(value: object) -> Record:
    """A record of a kind that has no schema here needs only its kind and its version."""
    if not isinstance(value, dict):
        raise Refused("not a JSON object on one line")
    name, version = value.get("kind"), value.get("version")
    if type(name) is not str:
        raise Refused("the record has no `kind`")
    if type(version) is not int or version < 1:
        raise Refused("the record has no positive integer `version`")
    if kind := known_kinds().get(name):
        if version > kind.newest:
            raise Refused(
                f"{name} version {version} is newer than this program reads (version {kind.newest}); "
                "upgrade assay-report"
            )
        kind.check(value)
    return value
