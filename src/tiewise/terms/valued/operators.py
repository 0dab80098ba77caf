"""Operators that bring the terms of binary networks to valued ones, and that show valued terms part of a network."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers
from tiewise.engine.values import trial, value_of
from tiewise.errors import FormulaError, listing
from tiewise.formula.tree import Call, Node
from tiewise.terms import operators
from tiewise.terms.arguments import one_of
from tiewise.terms.base import TERMS, VALUED, Term
from tiewise.terms.operators import views
from tiewise.terms.operators.arithmetic import weighted_sum
from tiewise.terms.operators.interactions import multiplied
from tiewise.terms.reading import Inner, _Operator, as_formula, as_inner_formula, right_side
from tiewise.terms.statistics import Derived, Statistics, ValuedChange, View, combined
from tiewise.terms.valued.forms import IS_NONZERO, NON_NEGATIVE, VALUE, forms_of, of_form
from tiewise.terms.valued.values import _Valued

_FORMS = {"sum": VALUE, "nonzero": IS_NONZERO}
# These only rearrange their terms, whatever those count.
_SHARED = ("Exp", "For", "I", "Label", "Log", "Offset", "Parametrise", "Passthrough", "Prod", "Sum", "offset")
VALUED.update({name: term for name, term in TERMS.items() if term.name in _SHARED})


class Unweighable(FormulaError):
    """A term of binary networks that values cannot multiply."""


class _OfBinary(_Valued, _Operator, role="valued operator", keywords=["valued", "operator"]):
    formula: Inner

    def binary(self, net: Network) -> list[Statistics]:
        return as_formula(self.formula).blocks(net.with_response(None))

    def times(self, net: Network, form: str) -> list[Statistics]:
        """The binary terms' changes, each times a form of the dyad's value."""
        blocks, factor = self.binary(net), of_form(form, net, _FORMS[form])
        for block in blocks:
            if not block.independent or np.any(block.empty):
                raise Unweighable(
                    f"{listing(block.parameters, 3)} is not a sum over single ties, so values cannot weigh it. Count "
                    f"it among the non-zero ties with B({as_formula(self.formula)}, 'nonzero'), or see "
                    "tw.search_terms(keywords='valued')."
                )

        def product(block: Statistics) -> Statistics:
            return replace(block, source=multiplied(block.names, block, factor).source)

        return [block.changed(product) for block in blocks]


class weighted(_OfBinary, keywords=["valued", "operator", "homophily", "form"]):
    """A dyad-independent term of binary networks, with each tie weighed by its value (``form='sum'``) or counted
    once (``form='nonzero'``). A formula need not name it: ``nodematch('role', form='nonzero')`` will do.

    >>> tw.summary_stats(zach, "nodematch('role') + nodematch('role', form='nonzero')", "contexts").to_dict()
    {'nodematch.sum.role': 141.0, 'nodematch.nonzero.role': 45.0}
    """

    form: Annotated[str, one_of(*_FORMS)] = "sum"

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        if call.name == cls.name:
            return call
        pairs = list(zip(call.keywords, call.args, strict=True))
        own, forms = (
            [pair for pair in pairs if pair[0] != "form"],
            [arg for key, arg in pairs if key == "form"],
        )
        term = replace(call, args=tuple(arg for _, arg in own), keywords=tuple(key for key, _ in own))
        return replace(call, args=(term, *forms), keywords=(None, *["form"] * len(forms)))

    @classmethod
    def standing_for(cls, term: Term) -> Term:
        """What a term that was built in Python means where ties have values."""
        if term.name not in VALUED:
            return cls(term)
        given = {field.name: getattr(term, field.name) for field in term.arguments().values()}
        changed = {f.name: given[f.name] for f in term.arguments().values() if given[f.name] is not f.default}
        try:
            return VALUED[term.name](**changed)
        except TypeError:
            raise FormulaError(f"Where ties have values, the usage is {VALUED[term.name].usage()}.") from None

    def blamed(self, net: Network) -> Any:
        """Users seldom write this operator, so errors do not name it."""
        return nullcontext()

    def bind(self, net: Network) -> list[Statistics]:
        return [block.renamed(self._named) for block in self.times(net, self.form)]

    def _named(self, name: str) -> str:
        """As in R, the form follows the term's own name."""
        stem = next((k for k, letter in enumerate(name) if k > 1 and not letter.isalpha()), len(name))
        return name if name.startswith("mix.") else f"{name[:stem]}.{self.form}{name[stem:]}"

    def __repr__(self) -> str:
        terms = as_formula(self.formula).terms
        if len(terms) > 1 or (self.form != "sum" and "operator" in terms[0].role):
            return super().__repr__()
        text = repr(terms[0])
        if self.form == "sum":
            return text
        return f"{text[:-1]}, form='{self.form}')" if text.endswith(")") else f"{text}(form='{self.form}')"


def _form_or_formula(value: Any) -> Any:
    return value if isinstance(value, str) and value in _FORMS else as_inner_formula(value)


class B(_OfBinary, keywords=["valued", "operator", "threshold"]):
    """Terms of binary networks, counted among the ties that ``form`` picks.

    ``form`` is ``'nonzero'``, or a term that counts some non-zero values, such as ``~atleast(2)``. With ``'sum'``,
    the terms must be dyad-independent, and weigh each tie by its value.

    >>> tw.summary_stats(zach, "B(~edges + triangle, ~atleast(3))", response="contexts").to_dict()
    {'B(atleast(3))~edges': 48.0, 'B(atleast(3))~triangle': 24.0}
    """

    form: Annotated[Any, _form_or_formula]

    def bind(self, net: Network) -> list[Statistics]:
        if self.form == "sum":
            return [block.renamed(lambda name: f"B(sum)~{name}") for block in self.times(net, "sum")]
        rule, *others = self.inner(self.form, net)
        forms = forms_of([rule])
        counts_ties = (
            rule.independent and len(forms) == 1 and forms[0].is_indicator and not np.any(rule.empty)
        )
        if others or rule.width > 1 or not counts_ties:
            raise FormulaError(
                "form= must be 'sum', 'nonzero', or one statistic that counts some values other than zero, "
                "such as ~atleast(2) or ~ininterval(1, 3)."
            )
        label = right_side(self.form) if isinstance(self.form, Node) else str(self.form).lstrip("~")
        return views.counted_in(views.filtered(net, rule), self.binary(net), f"B({label})")


@Combiner
def _with_value(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    out[0] = inputs[0] * inputs[1]
    if data[0] > 1:
        out[1], out[2] = inputs[2], inputs[3]


def _carrying_values(view: View, net: Network) -> View:
    """A view that takes ties as they are, with their values."""
    inputs = of_form("value", net, VALUE), view.rule
    source = Derived(_with_value, np.array([view.rule.width], float), inputs)
    return replace(view, rule=combined(view.rule.names, source, inputs), valued=True)


class S(operators.S, vocabulary=VALUED, role="valued operator", keywords=["valued", "operator", "subgraph"]):
    """Valued terms counted in the subnetwork of some nodes, which are picked as for a binary network.

    >>> tw.summary_stats(samplk_total, "S(~sum, ~group == 'Turks')", response="nom").to_dict()
    {'S(group=="Turks")~sum': 59.0}
    """

    def counted(self, view: View, part: Network, prefix: str) -> list[Statistics]:
        return super().counted(
            _carrying_values(view, part), replace(part, response=part.response or ""), prefix
        )


@Kernel
def _weaker(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = min(trial(graph), value_of(graph, j, i))


class Symmetrize(
    operators.Symmetrize,
    vocabulary=VALUED,
    role="valued operator",
    keywords=["valued", "operator", "undirected"],
):
    """Valued terms of undirected networks, counted once each pair has one value: the ``'max'`` or ``'min'`` of its
    two, or that from the earlier (``'upper'``) or later (``'lower'``) node. ``'max'`` takes dyad-independent terms.

    >>> tw.summary_stats(samplk_total, "Symmetrize(~sum, 'max')", response="nom").to_dict()
    {'Symmetrize(weak)~sum': 121.0}
    """

    def bind(self, net: Network) -> list[Statistics]:
        rule = {"max": "weak", "min": "strong"}.get(self.rule, self.rule)
        upper, undirected = self.viewed(net, "upper")
        blocks = self.inner(self.formula, replace(undirected, response=net.response))
        weaker = Statistics(["weaker"], ValuedChange(_weaker, domain=NON_NEGATIVE))
        seen = {
            "upper": _carrying_values(upper, net),
            "lower": _carrying_values(self.viewed(net, "lower")[0], net),
            "strong": replace(upper, rule=weaker, valued=True),
        }
        if rule in seen:
            return views.counted_in(seen[rule], blocks, f"Symmetrize({rule})")
        if not all(block.independent for block in blocks):
            raise FormulaError("rule='max' takes dyad-independent terms only. Use 'min', 'upper' or 'lower'.")
        # The larger and the smaller of two values are the upper and the lower one, in some order.
        sums = [weighted_sum([block.seen_in(view) for view in seen.values()], [1, 1, -1]) for block in blocks]
        return [
            replace(total, offsets=block.offsets).renamed(lambda name: f"Symmetrize(weak)~{name}")
            for total, block in zip(sums, blocks, strict=True)
        ]
