"""The commands. Their docstrings are their help."""

from typing import Annotated

from cyclopts import App, Parameter

from tiewise import datasets as bundled
from tiewise.cli.attributes import Attributes
from tiewise.cli.fitting import MODEL, Fitting
from tiewise.cli.inputs import Inputs
from tiewise.cli.output import Json, Outputs, as_json, emit, network_facts, remark
from tiewise.data.network import Network
from tiewise.display import text
from tiewise.errors import DataError
from tiewise.families import resuming
from tiewise.families.joint.simulation import joint_stats
from tiewise.families.search import search_terms
from tiewise.families.statistics import summary_stats
from tiewise.formula.tree import spell
from tiewise.loading import load

app = App(
    name="tiewise",
    help="Statistical models of networks.\n\nExit status: 0 done, 1 the model could not be fitted, 2 bad input.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
)
_NOWHERE, _NO_ATTRIBUTES = Outputs(), Attributes()


@app.command(sort_key=1)
def fit(
    inputs: Inputs, *, fitting: Fitting, attributes: Attributes = _NO_ATTRIBUTES, outputs: Outputs = _NOWHERE
) -> None:
    """Fit a model and print its summary.

    tiewise fit ties.csv --nodes people.csv --directed --formula "edges + mutual + nodematch('sex')"

    tiewise fit faux.mesa.high --formula "edges + gwesp(0.25, fixed=TRUE)" --seed 1 --save mesa.tiewise

    tiewise fit ties.csv --nodes people.csv --undirected --model alaam --y smokes --formula "attribute_y + spillover_yy"
    """
    fitter = fitting.fitter(attributes)
    outputs.check([*inputs.files(), *filter(None, [attributes.neighborhood])], fitting.checkpoint)
    result = fitter(inputs.network())
    outputs.deliver(result, n_jobs=fitting.n_jobs, progress=fitting.progress is not False)
    is_random = not result.dyad_independent or "simulated" in result.estimate.errors
    if fitting.seed is None and is_random and fitting.progress is not False:
        remark(f"--seed {result.seed} repeats this fit.")


@app.command(sort_key=1.5)
def resume(
    file: str,
    /,
    *,
    max_iterations: int | None = None,
    n_jobs: int | None = None,
    progress: Annotated[bool, Parameter(negative="--no-progress")] = True,
    outputs: Outputs = _NOWHERE,
) -> None:
    """Go on with a fit that was stopped, and print its summary.

    Parameters
    ----------
    file
        What --checkpoint wrote.
    max_iterations
        When to give up again.
    n_jobs
        How many cores to use. The default is all.
    progress
        Whether to show progress on standard error.
    """
    outputs.check([file])
    running = {"n_jobs": n_jobs, "progress": progress}
    limit = {} if max_iterations is None else {"max_iterations": max_iterations}
    outputs.deliver(resuming.resume(file, **limit, **running), **running)


@app.command(sort_key=2)
def stats(
    inputs: Inputs,
    *,
    formula: Annotated[str, Parameter(group=MODEL)],
    response: Annotated[str | None, Parameter(group=MODEL)] = None,
    attributes: Attributes = _NO_ATTRIBUTES,
    json: Json = False,
) -> None:
    """Count a formula's statistics, without fitting anything.

    tiewise stats ties.csv --undirected --formula "edges + triangle + degree(0:3)"

    Parameters
    ----------
    formula
        Terms in the syntax of R's ergm, or with --y those of a joint model (see: tiewise terms).
    response
        For ties with values: the edge column that holds them.
    """
    if attributes.given():
        attributes.check()
        if response is not None:
            raise DataError("A joint model's ties have no values. Give y= or response=, not both.")
    net = inputs.network()
    values = (
        joint_stats(net, formula, **attributes.options(net))
        if attributes.y
        else summary_stats(net, formula, response)
    )
    if json:
        records = [{"name": name, "value": value} for name, value in values.items()]
        emit(as_json({"formula": formula, "network": network_facts(net), "statistics": records}))
    else:
        emit(text.table(list(values.index), {"": [*map(spell, values)]}).lstrip("\n"))


@app.command(sort_key=3)
def show(file: str, /, *, outputs: Outputs = _NOWHERE) -> None:
    """Print a saved fit or network.

    Parameters
    ----------
    file
        What --save wrote.
    """
    outputs.check([file])
    saved = load(file)
    if not isinstance(saved, Network):
        outputs.deliver(saved)
    elif outputs.report or outputs.save:
        raise DataError(f"{file} holds a network. --report and --save need a fit.")
    else:
        emit(as_json(network_facts(saved)) if outputs.json else saved)


@app.command(sort_key=4)
def terms(*words: str, keyword: list[str] | None = None, json: Json = False) -> None:
    """Search the terms, operators and constraints. With no word, list them all.

    Parameters
    ----------
    words
        Text to find in names, keywords and descriptions. A term's name shows it in full.
    keyword
        A keyword that matches must have, such as directed, homophily or operator.
    """
    found = search_terms(" ".join(words), keyword or ())
    emit(as_json(found.to_frame().to_dict("records")) if json else found)


@app.command(sort_key=5)
def datasets(name: str | None = None, /) -> None:
    """List the bundled data sets, or describe one with its citation and licence.

    Parameters
    ----------
    name
        The data set to describe.
    """
    emit("\n".join(bundled.names()) if name is None else bundled.describe(name))
