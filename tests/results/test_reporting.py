import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

import tiewise as tw

AWKWARD = ["<script>alert(1)</script>", r"$a_b & 50% \x{#}", "*x*|[y](z)\n`w`"]


@pytest.fixture(scope="module")
def awkward(samplike):
    levels = dict(zip(["Loyal", "Outcasts", "Turks"], AWKWARD, strict=True))
    net = samplike.with_attributes(group=samplike.attribute("group").map(levels))
    return tw.ergm(net, "edges + nodematch('group', diff=TRUE)")


def test_the_deviance_table(mesa, homophily):
    frame = tw.compare(tw.ergm(mesa, "edges"), homophily).anova()
    assert frame["df_residual"].tolist() == [20910, 20909, 20906]
    assert frame["residual_deviance"].tolist() == pytest.approx([28987.4150910, 2285.7421979, 1909.1103459])
    assert frame.loc["2", ["df", "deviance"]].tolist() == pytest.approx([3, 376.631852])
    assert np.log(frame.loc["2", "p"]) == pytest.approx(np.log(2.549644e-81))


def test_differences_within_monte_carlo_error(samplike, reciprocity):
    small = tw.ergm(samplike, "edges + nodematch('group')")

    def compared(gain, error):
        estimate = replace(reciprocity.estimate, loglik=small.loglik + gain, loglik_se=error)
        return tw.compare(small, replace(reciprocity, estimate=estimate))

    assert "within Monte Carlo error (0.2 in deviance) by AIC." in repr(compared(1.1, 0.1))
    assert "likelihood-ratio test" in compared(1.9, 0.1).doubts[0]
    assert compared(1.1, 0.01).doubts == compared(9, 0.1).doubts == []


def test_tables_label_the_estimator(samplike, reciprocity):
    pseudo = tw.ergm(samplike, reciprocity.formula, "MPLE", errors="hessian")
    table = tw.table({"MLE": reciprocity, "Quick": pseudo}, labels={"mutual": "Reciprocity"})
    soup = BeautifulSoup(table.to_html(), "html.parser")
    rows = {
        row.th.text: [cell.text.strip() for cell in row.find_all("td")] for row in soup.tbody.find_all("tr")
    }
    assert rows["Estimator"] == ["Monte Carlo MLE", "MPLE"]
    assert rows["AIC"] == [f"{reciprocity.aic:.2f}", ""]
    assert rows["Reciprocity"][0] == f"{reciprocity.coef['mutual']:.3f}**"
    for written in (str(table), table.to_markdown(), table.to_latex()):
        assert f"({reciprocity.se['mutual']:.3f})" in written


def test_tables_of_infinite_and_tiny_estimates(mesa):
    net = mesa.with_attributes(money=mesa.attribute("Grade") * 1e8)
    fit = tw.ergm(net, "edges + nodecov('money') + nodematch('Race', diff=TRUE)")
    assert re.search(r"Black +-Inf\n\n", str(tw.table(fit)))
    assert re.search(r"money +-?\d\.\de-1\d", str(tw.table(fit)))
    for scale in ("coef", "odds", "ame"):
        assert tw.table(fit, fit, scale=scale).plot().to_svg()
    assert tw.table(fit, scale="ame").to_frame()["estimate"].iloc[0] == fit.marginal_effects()["ame"].iloc[0]


def test_names_stay_text(awkward):
    table, net = tw.table(awkward), awkward.network
    assert r"\$a\_b \& 50\% \textbackslash{}x\{\#\}" in table.to_latex()
    assert r"\*x\*\|\[y\](z) \`w\`" in table.to_markdown()
    assert "<script>" not in table.to_markdown()
    gof, diagnostics, mixing = (
        awkward.gof(seed=1),
        awkward.diagnostics(seed=1),
        tw.mixing_matrix(net, "group"),
    )
    for result in (awkward, table, gof, diagnostics, mixing, tw.describe(net)):
        soup = BeautifulSoup(result._repr_html_(), "html.parser")
        assert not soup.script
        assert AWKWARD[0] in soup.text
    for figure in (mixing.plot(), gof.plot("model"), diagnostics.plot(), table.plot(), tw.draw(net, "group")):
        assert rb"$a_b &amp; 50% \x{#}" in figure.to_svg()


def test_the_report(awkward, tmp_path):
    report = awkward.report(
        tmp_path / "fit.html", title="<b>Monks</b>", others=[tw.ergm(awkward.network, "edges")]
    )
    soup = BeautifulSoup((tmp_path / "fit.html").read_text("utf-8"), "html.parser")
    assert soup.h1.text == "<b>Monks</b>"
    assert [heading.text for heading in soup.find_all("h2")] == [
        *["Summary", "Data", "Terms", "Coefficients", "Effects", "Other models", "Diagnostics"],
        *["Goodness of fit", "Checklist", "Repeating it"],
    ]
    assert not soup.find_all(["script", "link"])
    assert [image["src"][:5] for image in soup.find_all("img")] == ["data:"] * 4
    for words in ("The number of ties.", "baseline density is 28.8%", str(awkward.seed), np.__version__):
        assert words in soup.text
    assert "<b>" not in BeautifulSoup(report._repr_html_(), "html.parser").iframe["srcdoc"]


def test_the_report_repeats_and_explains_the_sign_of_gwdegree():
    net = tw.datasets.load("flomarriage")
    fit = tw.ergm(net, "edges + gwdegree(0.5, fixed=TRUE)", eval_loglik=False, precision=0.2, seed=1)
    page = fit.report(nsim=40).html
    assert "For this term a positive coefficient means more even degrees" in page
    assert page == fit.report(nsim=40, n_jobs=1).html


def test_refusals(homophily, tmp_path):
    for call, words in [
        (lambda: tw.table(), "fitted models"),
        (lambda: tw.table(homophily, homophily, names=["a", "a"]), "different names"),
        (lambda: tw.table(homophily, labels={"edge": "Ties"}), "Did you mean 'edges'"),
        (lambda: tw.table(homophily).save(tmp_path / "a.docx"), ".tex"),
        (lambda: homophily.report(tmp_path / "absent" / "a.html"), "no folder"),
    ]:
        with pytest.raises(tw.DataError, match=words):
            call()


def test_importing_loads_no_plotting_library():
    code = "import sys, tiewise; print({'matplotlib', 'arviz_stats', 'xarray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("count", [1, 3, 4, 5, 6])
def test_latex_compiles_and_fits_the_page(count, samplike, tmp_path):
    fit = tw.ergm(samplike, "edges + nodematch('group') + mutual", seed=1)
    tw.table([fit] * count).save(tmp_path / "table.tex")
    page = r"\documentclass{article}\begin{document}\input{table.tex}\end{document}"
    command = ["pdflatex", "-halt-on-error", "-jobname=page", page]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def test_a_panel_s_table_counts_nodes_by_wave_and_gives_each_note_once():
    fit = tw.btergm(tw.datasets.load("samplk"), "edges + memory")
    written = tw.table(fit, fit).to_markdown()
    assert "| Waves modelled | 2 | 2 |\n| Nodes | 18 | 18 |" in written
    assert written.count("dyads at risk") == 1


def test_a_notebook_shows_the_user_s_line_and_the_message(mesa):
    with pytest.raises(tw.FormulaError) as raised:
        tw.ergm(mesa, "edges + mutual")
    line, message = raised.value._render_traceback_()
    assert 'tw.ergm(mesa, "edges + mutual")' in line
    assert message.startswith("FormulaError: mutual")
