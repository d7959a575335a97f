import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from real_data import real
from results import notes, points
from soilcast.plugin.common.card import Card, read_card
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.core.plots import Plot
from soilcast.plugin.engine.models.carbon import SeriesModel
from soilcast.plugin.engine.train.export import Signature, export
from soilcast.plugin.engine.train.series_networks import series_network
from soilcast.plugin.jobs.designs import DESIGNS

VALUES = ["forecast", "error", "lower", "upper"]


@pytest.fixture
def incubation():
    """A synthetic series by sample number, through a freeze and a thaw."""
    step = np.arange(300)
    soc = 40 + 3 * np.sin(step / 9) + np.random.default_rng(0).normal(0, 0.8, 300)
    return pd.DataFrame(
        {"sample": step + 1, "SOC (g/kg)": soc.round(2), "soil_temp": np.abs(step - 265) / 4 - 4}
    )


def forecast(folder):
    return pd.read_csv(folder / "forecast.csv")


@pytest.mark.parametrize("name", ["soil-respiration", "trend", "mean", "persistence"])
def test_a_forecast_from_within_a_series_sees_no_later_reading(incubation, name):
    when = np.delete(np.arange(102.0), [53, 70])  # with gaps, one of them right after an issue
    values = incubation["SOC (g/kg)"].to_numpy()[:100].copy()
    values[77:83] = np.linspace(40, 1, 6)  # a trend would go below zero, as only later readings do
    values[88:] *= -3
    model, readings = SeriesModel.load(name), np.array([52, 82, 95])  # the first has the card's error

    def forecasts(count, readings):
        plot = Plot("synthetic", when[:count], values[:count], np.full(count, np.nan), dated=False)
        return np.array(model.forecast(plot, readings, when[readings, None] + [1, 2]))

    within = forecasts(100, readings)
    assert np.isfinite(within).all()
    for position, reading in enumerate(readings[:2]):
        alone = forecasts(reading + 1, np.array([reading]))
        np.testing.assert_allclose(within[:, position], alone[:, 0], rtol=1e-5)


def test_until_cuts_the_series_and_the_unit_moves_no_forecast(run, csv, incubation):
    options = ("--model", "soil-respiration", "--until", 250, "--leads", 2)
    whole = run("carbon", csv(incubation), *options)
    rescaled = (incubation["SOC (g/kg)"] * 1e-6).mask(incubation["sample"] > 250, -5)
    small = run("carbon", csv(incubation.assign(**{"SOC (g/kg)": rescaled})), *options)
    np.testing.assert_allclose(forecast(small)[VALUES] * 1e6, forecast(whole)[VALUES], rtol=0.01)
    assert forecast(whole).step.tolist() == [251, 252]
    assert "No accuracy is claimed for soil organic carbon" in notes(whole)
    parts = pd.read_csv(whole / "components.csv")
    assert parts.period_steps[parts.variance_share.idxmax()] == pytest.approx(2 * np.pi * 9, rel=0.25)


def test_a_short_uneven_record_gets_a_named_trend_on_its_true_spacing(run, csv):
    years = np.array([1950, 1960, 1965, 1985, 1995, 2005])
    replicates = [
        pd.DataFrame({"Plot": "=A", "Year": years, "soc": 3 - 0.01 * (years - 1950) + shift})
        for shift in (-0.2, 0.2)
    ]
    path = csv(pd.concat(replicates))
    out = run("carbon", path, "--leads", 2)
    assert forecast(out)[["series", "step", "forecast", "model"]].values.tolist() == [
        ["'=A", 2015, 2.35, "Linear trend"],
        ["'=A", 2025, 2.25, "Linear trend"],
    ]
    assert "unevenly spaced" in notes(out)
    assert "averaged as replicates" in notes(out)
    with pytest.raises(InputError, match=r"needs 60 readings.*has 6"):
        run("carbon", path, "--model", "soil-respiration")
    with pytest.raises(InputError, match=r"needs 200 readings.*has 6"):
        run("carbon-compare", path)


@pytest.mark.parametrize(
    ("file", "series"),
    [
        ("hoosfield/01-HBSOC1852-data.xlsx", 3),
        ("hoosfield/01-HBSOC1852-data.csv", 3),
        ("woburn-ley/soil_data.csv", 80),
        ("highfield-ley/soil_data.csv", 24),
    ],
)
def test_real_soc_records_get_honest_intervals(run, file, series):
    out = run("carbon", real(f"carbon/rothamsted/{file}"))
    scores = pd.read_csv(out / "scores.csv")
    assert forecast(out).series.nunique() == series
    assert np.average(scores.coverage, weights=scores.n) > 0.85


def test_real_respiration_comes_back_as_points(run):
    found = points(run("carbon", real("carbon/cosore"), "--series", "d20200108_he", "--leads", 1))
    assert (found.valid_date[0], round(found.geometry[0].x)) == ("2013-09-22", 101)
    assert 1.5 < found.forecast[0] < 3.5


def test_the_variant_is_chosen_before_the_test_period(run, csv, incubation):
    options = ("--train", "hybrid-8", "--train", "cnn-lstm", "--name", "Mine", "--credit", "x")
    options += ("--leads", 2, "--threads", 1)
    out = run("carbon-compare", csv(incubation), *options)
    incubation.loc[240:, "SOC (g/kg)"] += np.tile([5, -5], 30)
    spoiled = run("carbon-compare", csv(incubation), *options) / "mine.onnx"
    assert onnx.load(spoiled).graph == onnx.load(out / "mine.onnx").graph
    scores = pd.read_csv(out / "scores.csv").query("lead == 1").set_index("model")
    on_card = read_card(out / "mine.onnx").scores["rmse_over_persistence"][0]
    assert on_card == pytest.approx(1 - scores.skill[read_run(out)["chosen"]], abs=1e-3)
    assert read_card(spoiled).scores["rmse_over_persistence"][0] != on_card
    again = run("carbon", csv(incubation), "--model", out / "mine.onnx", "--leads", 1)
    assert pd.read_csv(again / "scores.csv").n.tolist() == [60]  # only the readings that it never saw
    assert list(scores.index[2:]) == ["Persistence", "Mean"]
    assert scores.rmse[read_run(out)["chosen"]] < scores.rmse["Persistence"] < scores.rmse["Mean"]
    assert all(
        part in (out / "report.html").read_text() for part in ("Taylor", "Freezing", "Frozen", "Thawing")
    )
    assert forecast(run("carbon", csv(incubation[:60]), "--model", out / "mine.onnx")).model[0] == "Mine"


def test_a_ready_hybrid_is_scored_by_imf(run, csv, incubation):
    out = run("carbon-compare", csv(incubation[:100]), "--model", "soil-respiration", "--leads", 2)
    assert "By IMF" in (out / "report.html").read_text()


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_exports_at_the_papers_size(design, tmp_path):
    network = series_network(design, 2, 10, 1)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.02)
    recent = np.random.default_rng(0).standard_normal((3, 2 if "hybrid" in design else 1, 10), np.float32)
    signature = Signature({"recent": recent}, ["change"], {"recent": [0]})
    assert export(network, signature, Card("", "", "", design), tmp_path / "m.onnx") < 1e-4
    if design == "hybrid-7":  # nine such networks weigh 38 MB in the paper
        assert 4.5 * (tmp_path / "m.onnx").stat().st_size == pytest.approx(38e6, rel=0.03)


@pytest.mark.parametrize("options", [(), ("--order", "day")])
def test_plain_numbers_of_days_order_a_series(run, csv, options):
    table = pd.DataFrame({"day": [0, 7, 14, 21], "soc": [3.0, 2.9, 2.8, 2.7]})
    assert forecast(run("carbon", csv(table), "--leads", 2, *options)).step.tolist() == [28, 35]
