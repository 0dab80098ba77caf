import pytest

import tiewise as tw

samplike = tw.datasets.load("samplike")


def test_each_fit_is_that_of_its_own_call():
    fits = tw.fit_each(
        samplike, {"plain": "edges", "closed": "edges + triangles"}, tw.lolog, seed=1, precision=0.2
    )
    assert [*fits] == ["plain", "closed"]
    assert fits["closed"].coef.equals(tw.lolog(samplike, "edges + triangles", seed=1, precision=0.2).coef)


def test_the_fits_are_compared_by_name():
    fits = tw.fit_each(samplike, {"null": "edges", "groups": "edges + nodematch('group')"})
    assert "2 (groups): edges + nodematch" in str(tw.compare(fits))


def test_a_model_that_fails_is_left_out_unless_all_do():
    with pytest.warns(tw.DataWarning, match=r"Model 1 could not be fitted\.\nThese terms are linearly"):
        assert [*tw.fit_each(samplike, ["edges + density", "edges"])] == ["Model 2"]
    with pytest.raises(tw.EstimationError, match="Model 1 could not be fitted"):
        tw.fit_each(samplike, ["edges + density"])


@pytest.mark.parametrize(
    ("formulas", "options", "message"),
    [
        ("edges", {}, "a list or a dict"),
        ([], {}, "one or more"),
        (["edges"], {"family": "lolog"}, "takes a fitting function"),
        (["edges"], {"checkpoint": "fits.tiewise"}, "holds one fit"),
    ],
)
def test_bad_arguments(formulas, options, message):
    with pytest.raises(tw.DataError, match=message):
        tw.fit_each(samplike, formulas, **options)
