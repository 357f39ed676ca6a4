"""Finds the classes in YAML, such as Ultralytics' data.yaml."""

from typing import Any

from locsem._errors import InputError
from locsem.formats.classes._json import WRAPPERS, without_repeats

MAX_ALIASES = 10  # each may double what a file expands to


def parse_yaml(text: str) -> Any:
    """The list or mapping of classes that a document is, or holds."""
    import yaml

    text = text.expandtabs()  # people indent with tabs, which YAML forbids
    try:
        if sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) > MAX_ALIASES:
            raise ValueError(f"it has more than {MAX_ALIASES} aliases")
        root = yaml.compose(text, yaml.SafeLoader)
        fields = without_repeats([(str(key.value).lower(), value) for key, value in _pairs(root)])
        table = next((fields[key] for key in ("names", *WRAPPERS) if key in fields), root)
        if not isinstance(table, yaml.CollectionNode) or (table is root and fields.keys() & {"nc", "train"}):
            raise InputError("names no classes; list them, as in `names: [sky, cow]`")
        without_repeats([(str(key.value), None) for key, _ in _pairs(table)])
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
    return classes


def _pairs(node: Any) -> list[tuple[Any, Any]]:
    return node.value if node is not None and node.id == "mapping" else []
