"""Layers that hold other layers, or parameters."""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Generic, Self, TypeVar, cast, overload

from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn._layer import Layer
from oarlock.nn._parameter import Parameter

__pure__ = True

L = TypeVar("L", bound=Layer)


class Sequential(Layer):
    """Calls layers one after another. Takes layers, or (name, layer) pairs."""

    def __init__(self, *layers: Layer | tuple[str, Layer] | Mapping[str, Layer]) -> None:
        super().__init__()
        for entry in layers:
            for name, layer in _named(entry, str(len(self))):
                if name in self._sub_layers:
                    raise ValueError(f"Sequential: two layers are named {name!r}")
                self.add_sublayer(name, layer)

    def forward(self, input: Tensor) -> Tensor:
        for layer in self._sub_layers.values():
            input = layer(input)
        return input

    def append(self, layer: Layer) -> Self:
        index = len(self)
        while str(index) in self._sub_layers:
            index += 1
        self.add_sublayer(str(index), layer)
        return self

    def extend(self, sequential: Iterable[Layer]) -> Self:
        for layer in list(sequential):
            self.append(layer)
        return self

    def insert(self, index: int, module: Layer) -> Self:
        """Puts `module` before position `index`. Layers named by number are numbered afresh."""
        if not -len(self) <= index <= len(self):
            raise IndexError(f"Sequential: cannot insert at {index} among {len(self)} layers")
        self.append(module)
        *entries, added = self._sub_layers.items()
        entries.insert(index, added)
        for name, _ in entries:
            delattr(self, name)
        for position, (name, layer) in enumerate(entries):
            self.add_sublayer(str(position) if name.isdigit() else name, layer)
        return self

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[Layer]:
        return iter(self._sub_layers.values())

    @overload
    def __getitem__(self, key: int | str) -> Layer: ...
    @overload
    def __getitem__(self, key: slice) -> Sequential: ...
    def __getitem__(self, key: int | str | slice) -> Layer:
        if isinstance(key, slice):
            return Sequential(*list(self._sub_layers.items())[key])
        return self._sub_layers[self._name_at(key)]

    def __setitem__(self, key: int | str, layer: Layer) -> None:
        self.add_sublayer(self._name_at(key), layer)

    def __delitem__(self, key: int | str) -> None:
        delattr(self, self._name_at(key))

    def _name_at(self, key: int | str) -> str:
        return key if isinstance(key, str) else list(self._sub_layers)[key]


def _named(
    entry: Layer | tuple[str, Layer] | Mapping[str, Layer], default_name: str
) -> Iterable[tuple[str, Layer]]:
    if isinstance(entry, Mapping):
        return entry.items()
    if not isinstance(entry, tuple | list):
        return [(default_name, entry)]
    if len(entry) != 2 or not isinstance(entry[0], str):
        raise TypeError("Sequential takes its layers one by one: write Sequential(*layers)")
    return [entry]


class LayerList(Layer, Generic[L]):
    """A list whose layers belong to the model. They are named by position."""

    @also_named({"modules": "sublayers"})
    def __init__(self, sublayers: Iterable[L] | None = None) -> None:
        super().__init__()
        if sublayers is not None:
            self.extend(sublayers)

    def append(self, sublayer: L) -> Self:
        self.add_sublayer(str(len(self)), sublayer)
        return self

    def extend(self, sublayers: Iterable[L]) -> Self:
        for sublayer in list(sublayers):
            self.append(sublayer)
        return self

    def insert(self, index: int, sublayer: L) -> None:
        layers = list(self)
        layers.insert(index, sublayer)
        self.append(sublayer)  # Checks it, and makes room.
        self._renumber(layers)

    def pop(self, key: int) -> L:
        sublayer = self[key]
        del self[key]
        return sublayer

    def __add__(self, other: Iterable[L]) -> LayerList[L]:
        return LayerList([*self, *other])

    def __iadd__(self, modules: Iterable[L]) -> Self:
        return self.extend(modules)

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[L]:
        return cast(Iterator[L], iter(self._sub_layers.values()))

    @overload
    def __getitem__(self, index: int) -> L: ...
    @overload
    def __getitem__(self, index: slice) -> LayerList[L]: ...
    def __getitem__(self, index: int | slice) -> L | LayerList[L]:
        return LayerList(list(self)[index]) if isinstance(index, slice) else list(self)[index]

    def __setitem__(self, index: int, sublayer: L) -> None:
        self.add_sublayer(list(self._sub_layers)[index], sublayer)

    def __delitem__(self, index: int | slice) -> None:
        layers = list(self)
        del layers[index]
        self._renumber(layers)

    def _renumber(self, layers: list[L]) -> None:
        for name in list(self._sub_layers):
            delattr(self, name)
        self.extend(layers)


class LayerDict(Layer, Generic[L]):
    """A dict whose layers belong to the model."""

    @also_named({"modules": "sublayers"})
    def __init__(self, sublayers: Mapping[str, L] | Iterable[tuple[str, L]] | None = None) -> None:
        super().__init__()
        if sublayers is not None:
            self.update(sublayers)

    def update(self, sublayers: Mapping[str, L] | Iterable[tuple[str, L]]) -> None:
        for name, sublayer in dict(sublayers).items():
            self[name] = sublayer

    def pop(self, key: str) -> L:
        sublayer = self[key]
        delattr(self, key)
        return sublayer

    def clear(self) -> None:
        for key in list(self):
            del self[key]

    def keys(self) -> KeysView[str]:
        return self._layers().keys()

    def values(self) -> ValuesView[L]:
        return self._layers().values()

    def items(self) -> ItemsView[str, L]:
        return self._layers().items()

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sub_layers)

    def __contains__(self, key: object) -> bool:
        return key in self._sub_layers

    def __getitem__(self, key: str) -> L:
        return self._layers()[key]

    def __setitem__(self, key: str, sublayer: L) -> None:
        self.add_sublayer(key, sublayer)

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def _layers(self) -> dict[str, L]:
        return cast(dict[str, L], self._sub_layers)


class ParameterList(Layer):
    """A list whose parameters belong to the model. They are named by position."""

    def __init__(self, parameters: Iterable[Parameter] | None = None) -> None:
        super().__init__()
        for parameter in () if parameters is None else parameters:
            self.append(parameter)

    def append(self, parameter: Parameter) -> Self:
        self.add_parameter(str(len(self)), parameter)
        return self

    def __iter__(self) -> Iterator[Parameter]:
        return iter([value for value in vars(self).values() if isinstance(value, Parameter)])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, index: int) -> Parameter:
        return list(self)[index]

    def __setitem__(self, index: int, parameter: Parameter) -> None:
        self.add_parameter(str(range(len(self))[index]), parameter)


class ParameterDict(Layer):
    """A dict whose parameters belong to the model."""

    def __init__(self, parameters: _NamedParameters | None = None) -> None:
        super().__init__()
        if parameters is not None:
            self.update(parameters)

    def update(self, parameters: _NamedParameters) -> None:
        named = parameters._members() if isinstance(parameters, ParameterDict) else dict(parameters)
        for name, parameter in named.items():
            self[name] = parameter

    def __len__(self) -> int:
        return len(self._members())

    def __iter__(self) -> Iterator[str]:
        return iter(self._members())

    def __getitem__(self, key: str) -> Parameter:
        return self._members()[key]

    def __setitem__(self, key: str, param: Parameter) -> None:
        self.add_parameter(key, param)

    def _members(self) -> dict[str, Parameter]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Parameter)}


_NamedParameters = ParameterDict | Mapping[str, Parameter] | Iterable[tuple[str, Parameter]]
