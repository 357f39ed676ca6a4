"""Finds the rows of a class table in JSON or YAML: a list, a mapping either way round, or records."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from locsem._errors import InputError
from locsem.formats.classes._columns import role_of
from locsem.formats.classes._sheet import Sheet, check_size, kind_of, make_sheet, whole_number
from locsem.formats.delimited import parse_json

# COCO and LVIS annotations, Hugging Face and Mapillary configurations, and the like.
_WRAPPERS = ("categories", "id2label", "classes", "labels", "names", "class_names")
MAX_ALIASES = 10  # in YAML, each may double what a file expands to


def sheet_from_json(text: str) -> Sheet:
    document = parse_json(text, object_pairs_hook=_without_repeats)
    fields = {key.lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
    table = next((fields[key] for key in _WRAPPERS if isinstance(fields.get(key), list | dict)), document)
    if table is document and fields.keys() & {"annotations", "images"}:
        raise InputError('has annotations but no "categories"; give a preset or a table of the classes')
    return _from_table(table)


def sheet_from_yaml(text: str) -> Sheet:
    """Such as Ultralytics' data.yaml."""
    import yaml

    text = text.expandtabs()  # people indent with tabs, which YAML forbids
    try:
        if sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) > MAX_ALIASES:
            raise ValueError(f"it has more than {MAX_ALIASES} aliases")
        root = yaml.compose(text, yaml.SafeLoader)
        fields = _without_repeats([(str(key.value).lower(), value) for key, value in _pairs(root)])
        table = next((fields[key] for key in ("names", *_WRAPPERS) if key in fields), root)
        if not isinstance(table, yaml.CollectionNode) or (table is root and fields.keys() & {"nc", "train"}):
            raise InputError("names no classes; list them, as in `names: [sky, cow]`")
        _without_repeats([(str(key.value), None) for key, _ in _pairs(table)])
        # Left to YAML, the classes no, null and 010 would become False, None and 8.
        for node in [node for pair in _pairs(table) for node in pair] or table.value:
            if isinstance(node, yaml.ScalarNode):
                node.tag = "tag:yaml.org,2002:str"
        classes = yaml.safe_load(yaml.serialize(table))
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"cannot be read as YAML: {' '.join(str(error).split())[:300]}") from None
    if "nc" in fields and (count := fields["nc"].value) not in ("", str(len(classes))):
        raise InputError(f"has nc: {count!s:.20}, but {len(classes)} names; make them agree")
    return _from_table(classes)


def _pairs(node: Any) -> list[tuple[Any, Any]]:
    return node.value if node is not None and node.id == "mapping" else []


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"has the key {repeated!r} twice in one object; give it once")
    return found


def _from_table(table: Any) -> Sheet:
    if not isinstance(table, list | dict) or not table:
        raise InputError(f"has no classes, only {table!r:.40}; give a list or a mapping of them")
    check_size(len(table), 1)
    return _from_list(table) if isinstance(table, list) else _from_mapping(table)


def _from_list(table: list[Any]) -> Sheet:
    items = {f"item {position}": item for position, item in enumerate(table, 1)}
    if any(map(_is_record, table)):
        return sheet_from_records(items)
    if all(isinstance(item, list) and any(type(cell) is int for cell in item) for item in table):
        if len({len(item) for item in table}) > 1:
            raise InputError("has rows of unequal length; give each class as [id, name]")
        return _sheet([], items, table)
    return _sheet(["id", "label"], items, [[key, _as_label(item)] for key, item in enumerate(table)])


def _from_mapping(table: dict[str, Any]) -> Sheet:
    items = {f"key {key!r}": value for key, value in table.items()}
    if all(value == "" and ":" in str(key) for key, value in table.items()):  # as YAML reads {0:sky}
        raise InputError(f"has no value for the {next(iter(items)):.60}; put a space after each colon")
    numbered = 2 * sum(whole_number(key) is not None for key in table) >= len(table)
    if all(map(_is_record, table.values())):
        records = sheet_from_records(items)
        heading = "id" if numbered else "name"
        rows = [[key, *cells] for key, (_, cells) in zip(table, records.rows, strict=True)]
        header = [f"key {heading}" if heading in records.header else heading, *records.header]
        return _sheet(header, items, rows)
    if all(map(_is_named_offset, table.values())):
        return _sheet([], items, [[key, *value] for key, value in table.items()])
    if numbered:
        return _sheet(["id", "label"], items, [[key, _as_label(value)] for key, value in table.items()])
    has_ids = any(kind_of(value) == "whole" for value in table.values())
    for name, ids in table.items():
        if has_ids and isinstance(ids, list):
            if len(ids) != 1:
                raise InputError(
                    f"{name!r:.60} is a region of the ids {ids!r:.60}, as in nnU-Net, but a pixel has one "
                    "class; give a table with a name for each id"
                )
            table[name] = ids[0]
    return _sheet([], items, [list(pair) for pair in table.items()])


def sheet_from_records(records: dict[str, Any]) -> Sheet:
    """The keys say where each record is."""
    for place, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f'{place} is {record!r:.60}; give each class as {{"id": 1, "name": "sky"}}')
    keys = dict.fromkeys(key for record in records.values() for key in record)
    check_size(len(records), len(keys))
    return _sheet(list(map(str, keys)), records, [list(map(record.get, keys)) for record in records.values()])


def _as_label(value: Any) -> Any:
    """A class may be called "7", which a column would take for an id."""
    return [value] if isinstance(value, str) and value.isdecimal() else value


def _is_record(value: Any) -> bool:
    """As opposed to weights over words."""
    return isinstance(value, dict) and any(
        not isinstance(cell, int | float) or role_of(str(key)) == "id" for key, cell in value.items()
    )


def _is_named_offset(value: Any) -> bool:
    """ImageNet's index pairs an offset with a name; any other list is several labels."""
    return isinstance(value, list) and list(map(kind_of, value)) == ["sense", "text"] and "." not in value[0]


def _sheet(header: list[str], places: Iterable[str], rows: list[list[Any]]) -> Sheet:
    tidied = [["" if c is None else c.strip() if isinstance(c, str) else c for c in row] for row in rows]
    return make_sheet(header, list(zip(places, tidied, strict=True)))
