"""Valued ties on the command line."""

COUNTS = "from,to,calls\na,b,2\nb,c,1\nc,a,3\n"


def test_a_file_of_counts_is_counted_and_fitted(run):
    inputs = "calls.csv --directed --response calls --formula sum"
    assert run(f"stats {inputs}", calls_csv=COUNTS).out.split() == ["sum", "6"]
    fitted = run(f"fit {inputs} --reference 'Binomial(4)'")
    assert fitted.status == 0
    assert "-1.0986" in fitted.out


def test_a_missing_reference_is_bad_input(run):
    done = run("fit samplk_total --response nom --formula sum")
    assert done.status == 2
    assert "Poisson" in done.err
