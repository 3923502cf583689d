"""The tensors inside nested arguments and results, in the exporters' order."""

from __future__ import annotations

import copy
import dataclasses
import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any

from ._values import is_tensor

Path = tuple[str | int, ...]


def dotted(path: Path) -> str:
    return ".".join(map(str, path))


def _is_cache(value: object) -> bool:
    caches = sys.modules.get("transformers.cache_utils")
    return caches is not None and isinstance(value, caches.Cache)


def _registered(value: object) -> Any:
    """How PyTorch takes this type apart, if someone has told it."""
    pytree = sys.modules.get("torch.utils._pytree")
    return None if pytree is None else pytree.SUPPORTED_NODES.get(type(value))


def _is_dataclass(value: object) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _cache_slots(cache: Any) -> Iterator[tuple[Path, Any, str]]:
    """Layer by layer, as the tuples that caches replaced: (path, layer, attribute)."""
    parts: dict[Path, Any] = {(): cache}
    if hasattr(cache, "self_attention_cache"):
        parts = {
            ("decoder",): cache.self_attention_cache,
            ("encoder",): cache.cross_attention_cache,
        }
    for index in range(max(len(part.layers) for part in parts.values())):
        for side, part in parts.items():
            for layer in part.layers[index : index + 1]:
                for name, attribute in (("key", "keys"), ("value", "values")):
                    if is_tensor(getattr(layer, attribute, None)):
                        yield (index, *side, name), layer, attribute


def _cache_children(cache: Any) -> list[tuple[Path, Any]]:
    children = [(path, getattr(layer, name)) for path, layer, name in _cache_slots(cache)]
    if _registered(cache):  # torch.export then follows the registered order
        flat = sys.modules["torch.utils._pytree"].tree_leaves(cache)
        rank = {id(tensor): index for index, tensor in enumerate(flat)}
        children.sort(key=lambda child: rank.get(id(child[1]), len(rank)))
    return children


def _cache_with(cache: Any, children: list[tuple[Path, Any]]) -> Any:
    replaced = dict(children)
    # Only the bookkeeping is copied: the memo stands in for the tensors.
    memo = {id(tensor): tensor for _, tensor in _cache_children(cache)}
    cache = copy.deepcopy(cache, memo)
    for path, layer, attribute in _cache_slots(cache):
        old, new = getattr(layer, attribute), replaced[path]
        setattr(layer, attribute, new)
        counted = isinstance(getattr(layer, "cumulative_length", None), int)
        if counted and attribute == "keys" and new.shape != old.shape and new.ndim > 1:
            layer.cumulative_length = new.shape[-2]
    return cache


def _children(value: Any) -> list[tuple[Path, Any]] | None:
    """Nothing for a leaf."""
    if is_tensor(value):
        return None
    if _is_cache(value):
        return _cache_children(value)
    if isinstance(value, Mapping):
        return [((str(key),), item) for key, item in value.items()]
    if isinstance(value, (tuple, list)):
        keys = getattr(value, "_fields", range(len(value)))
        return [((key,), item) for key, item in zip(keys, value, strict=True)]
    if _is_dataclass(value):
        return [((field.name,), getattr(value, field.name)) for field in dataclasses.fields(value)]
    if node := _registered(value):
        return [((index,), item) for index, item in enumerate(node.flatten_fn(value)[0])]
    return None


def _with_children(value: Any, children: list[tuple[Path, Any]]) -> Any:
    items = [item for _, item in children]
    if _is_cache(value):
        return _cache_with(value, children)
    if isinstance(value, Mapping):
        rebuilt = copy.copy(value) if isinstance(value, MutableMapping) else {}
        for key, item in zip(value, items, strict=True):
            rebuilt[key] = item
        return rebuilt
    if isinstance(value, (tuple, list)):
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if _is_dataclass(value):
        rebuilt = copy.copy(value)
        for path, item in children:
            object.__setattr__(rebuilt, str(path[0]), item)  # frozen ones too
        return rebuilt
    node = _registered(value)
    return node.unflatten_fn(items, node.flatten_fn(value)[1])


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything that is no container, be it a tensor or not."""
    children = _children(value)
    if children is None:
        yield path, value
        return
    for step, child in children:
        yield from leaves(child, path + step)


def with_tensors(value: Any, replace: Callable[[Any], Any]) -> Any:
    """Fresh containers around `replace` of each tensor, in the order of `leaves`."""
    children = _children(value)
    if children is None:
        return replace(value) if is_tensor(value) else value
    return _with_children(value, [(step, with_tensors(item, replace)) for step, item in children])
