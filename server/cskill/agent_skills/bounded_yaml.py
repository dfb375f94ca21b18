"""YAML as a tree that keeps what hosts disagree on: repeated keys, tags, and how a scalar was written."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import yaml

_MOST_CHARACTERS = 100_000
_MOST_LEVELS = 60
_MOST_VALUES = 100_000
_TOO_DEEP = f"is nested more than {_MOST_LEVELS} levels deep"


class NotYaml(Exception):
    def __init__(self, problem: str, line: int = 0) -> None:
        super().__init__(problem)
        self.line = line


class TooLarge(Exception):
    """The message completes "The front matter …"."""


class YamlNode(NamedTuple):
    line: int
    text: str | None = None
    """Of a scalar."""
    is_plain: bool = False
    children: tuple["YamlNode", ...] = ()
    is_mapping: bool = False
    tag: str | None = None
    size: int = 1
    """How many values it holds once its aliases are expanded."""

    @property
    def is_null(self) -> bool:
        return self.is_plain and self.text in ("", "~", "null", "Null", "NULL")

    @property
    def pairs(self) -> list[tuple["YamlNode", "YamlNode"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.is_mapping else []

    def values_of(self, key: str) -> list["YamlNode"]:
        return [value for name, value in self.pairs if name.text == key]

    def walk(self) -> Iterator["YamlNode"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.children

    def refuse_repeated_keys(self) -> None:
        for node in self.walk():
            seen = set()
            for key, _ in node.pairs:
                if key.text in seen:
                    raise NotYaml(f"`{key.text}` is there twice", key.line)
                seen.add(key.text)


@lru_cache(maxsize=4)
def parse_yaml(text: str) -> YamlNode:
    """The latest trees are kept, as each host asks for the same text."""
    if len(text) > _MOST_CHARACTERS:
        raise TooLarge(f"has more than {_MOST_CHARACTERS:,} characters")
    try:
        events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        roots = [
            _node(next(events), events, {}, 0) for it in events if isinstance(it, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or ""):  # libyaml looks ahead, and may meet its own limit first.
            raise TooLarge(_TOO_DEEP) from None
        mark = error.context_mark if "quoted" in (error.context or "") else error.problem_mark
        raise NotYaml(error.problem or "it is malformed", mark.line if mark else 0) from None
    except (yaml.YAMLError, ValueError):
        raise NotYaml("it has a character that YAML forbids") from None
    if len(roots) > 1:
        raise NotYaml("it holds several documents", roots[1].line)
    return roots[0] if roots else YamlNode(0, "", is_plain=True)


def yaml_or_none(text: str) -> YamlNode | None:
    try:
        return parse_yaml(text)
    except NotYaml:
        return None


def is_text_to_javascript(node: YamlNode, *, knows_dates: bool = True) -> bool:
    """False for a scalar that js-yaml makes a number, a date, a boolean or null."""
    power = r"([eE][-+]?\d+)?"
    number = rf"[-+]?(0[box][\da-fA-F_]+|\d[\d_]*(\.[\d_]*)?{power}|\.(inf|Inf|INF))(?<!_)|\.[\d_]+{power}"
    others = r"\.(nan|NaN|NAN)|true|True|TRUE|false|False|FALSE"
    others += r"|\d{4}-\d\d-\d\d([Tt ]+\d\d?:\d\d:\d\d\S*)?" * knows_dates
    is_other = node.is_plain and (node.is_null or re.fullmatch(f"{number}|{others}", node.text or ""))
    return node.text is not None and not is_other and (node.tag, node.text) != ("!", "")


def _node(
    event: yaml.Event, events: Iterator[yaml.Event], anchors: dict[str, YamlNode], level: int
) -> YamlNode:
    assert isinstance(event, yaml.NodeEvent)
    line = event.start_mark.line if event.start_mark else 0
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise NotYaml(f"`*{event.anchor}` is read as an alias", line)
        return anchors[event.anchor]
    if isinstance(event, yaml.ScalarEvent):
        node = YamlNode(line, event.value, not event.style and not event.tag, tag=event.tag)
    else:
        if level >= _MOST_LEVELS:
            raise TooLarge(_TOO_DEEP)
        children = []
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            children.append(_node(child, events, anchors, level + 1))
        size = 1 + sum(child.size for child in children)
        if size > _MOST_VALUES:
            raise TooLarge(f"expands to more than {_MOST_VALUES:,} values")
        is_mapping = isinstance(event, yaml.MappingStartEvent)
        node = YamlNode(line, None, False, tuple(children), is_mapping, getattr(event, "tag", None), size)
    if event.anchor:
        anchors[event.anchor] = node
    return node
