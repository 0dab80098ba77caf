"""Operators that change nothing but names."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from tiewise.data.network import Network
from tiewise.errors import FormulaError, listing
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Flag, one_of, vector
from tiewise.terms.operators.functions import as_function, is_function
from tiewise.terms.reading import Inner, _Operator
from tiewise.terms.statistics import Statistics

_PATTERNS = {
    "(": "{label}({name})",
    "prepend": "{label}{name}",
    "append": "{name}{label}",
    "replace": "{label}",
}


class Label(_Operator, keywords=["names"]):
    """Terms under other names.

    ``pos`` says what ``label`` does to each name: ``'('`` wraps it, and the others are ``'prepend'``,
    ``'append'`` and ``'replace'``. ``label`` is one text, one for each name (``NA`` keeps a name), or a
    function from the old names to the new. A curved term takes ``list(parameters' labels, statistics' labels)``.

    >>> tw.summary_stats(mesa, "Label(~edges + triangle, c('ties', 'closure'), 'replace')").to_dict()
    {'ties': 203.0, 'closure': 62.0}
    """

    formula: Inner
    label: Any
    pos: Annotated[str, one_of(*_PATTERNS)] = "("

    def bind(self, net: Network) -> list[Statistics]:
        blocks = self.inner(self.formula, net)
        bare = [block.with_offsets(False) for block in blocks]
        labels = [self.label] * 2
        if any(block.curve for block in blocks):
            if _is_pair(self.label):
                labels = self.label
            elif not is_function(self.label) and (self.pos == "replace" or np.size(self.label) > 1):
                labels = [self.label, None]
        parameters = self._labelled([block.parameters for block in bare], labels[0])
        names = self._labelled([block.names for block in bare], labels[1])
        return [
            plain.named(own_names if block.curve else own_parameters, own_parameters).with_offsets(
                block.offsets
            )
            for block, plain, own_names, own_parameters in zip(blocks, bare, names, parameters, strict=True)
        ]

    def _labelled(self, groups: Sequence[Sequence[str]], label: Any) -> list[list[str]]:
        names, pattern = [name for group in groups for name in group], _PATTERNS[self.pos]
        if is_function(label):
            label, pattern = as_function(label)(names), _PATTERNS["replace"]
        labels = vector(label)
        if len(labels) == 1 and (label is None or pattern != _PATTERNS["replace"]):
            labels *= len(names)
        if len(labels) != len(names):
            raise FormulaError(f"is given {len(labels)} labels for {len(names)} names: {listing(names)}.")
        new = iter(
            name if pd.isna(own) or own == "NA" else pattern.format(label=spell(own), name=name)
            for name, own in zip(names, labels, strict=True)
        )
        return [[next(new) for _ in group] for group in groups]


def _is_pair(label: Any) -> bool:
    return isinstance(label, list | tuple) and len(label) == 2 and not all(isinstance(x, str) for x in label)


class Passthrough(_Operator):
    """Terms, unchanged. With ``label`` their names start with ``Passthrough~``; ``submodel`` has no effect.

    >>> tw.summary_stats(mesa, "Passthrough(~edges)").to_dict()
    {'edges': 203.0}
    """

    formula: Inner
    submodel: Flag = False
    label: Flag = False

    def bind(self, net: Network) -> list[Statistics]:
        prefix = "Passthrough~" if self.label else ""
        return [block.renamed(lambda name: prefix + name) for block in self.inner(self.formula, net)]
