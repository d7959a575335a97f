"""What the bucket may do wrong. Each gives the right result or one clear message."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from loopback_meteo import PLACES, Meteo
from results import assert_same_forecast, bands, history, notes, true_days
from soilcast.plugin.common.errors import ChoiceError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.read.meteo import forecasters
from soilcast.plugin.engine.read.meteo.service import AIR, ERA5, IFS, IFS025, LAND, SOILS

IOWA = PLACES["iowa"]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("soilcast.plugin.engine.read.meteo.web.FIRST_PAUSE", 0.001)


def assert_near_the_truth(out, server, tolerance=1.0):
    """Over the last two months, though each other model is 1 to 3 °C off."""
    soil = history(out).stl1.squeeze()[-60:]
    np.testing.assert_allclose(soil, true_days(server, IOWA, soil.time.to_numpy()[0], 60), atol=tolerance)
    assert np.isfinite(bands(out)).all()
    assert abs(bands(out)[0].item() - true_days(server, IOWA, soil.time.to_numpy()[-1], 2)[1]) < 2 * tolerance


@pytest.mark.parametrize(
    ("lost", "day", "words"),
    [
        ([LAND], "2026-03-20", "to 2026-03-20, so ERA5 stands in"),
        ([LAND, ERA5], "2026-03-20", "so ECMWF's 9 km model stands in"),
        ([IFS], "2026-04-18", "so ECMWF's 0.25° model stands in"),
    ],
)
def test_a_missing_day_is_filled_from_the_next_model(today, morning, lost, day, words):
    for model in lost:
        morning.lose_day(model, day)
    out = today(IOWA)
    assert words in notes(out)
    assert_near_the_truth(out, morning)
    assert history(out).doubt_1.sel(time=day) > 0
    assert history(out).notnull().all().to_array().all()


def test_a_stale_reanalysis_is_bridged_with_more_doubt(today, morning):
    fresh = today(IOWA)
    for model in (LAND, ERA5):
        morning.freeze(model, 40 * 24)
    out = today(IOWA)
    assert read_run(out)["reanalysis_until"] == "2026-03-04"
    assert "from 2026-03-05" in notes(out)
    assert_near_the_truth(out, morning)
    assert bands(out, "latest_error") > bands(fresh, "latest_error")


@pytest.mark.parametrize("fault", ["stale", "missing", "no air", "files stop"])
def test_the_coarser_model_stands_in(today, morning, fault):
    {
        "stale": lambda: morning.freeze(IFS, 72),
        "missing": lambda: morning.hide(IFS),
        "no air": lambda: morning.hide(IFS, AIR),
        "files stop": lambda: morning.alter(
            f"{IFS}/", lambda v, at: np.where(at > morning.run + np.timedelta64(8, "D"), np.nan, v)
        ),
    }[fault]()
    out = today(IOWA)
    assert "0.25° model stands in" in notes(out)
    assert (read_run(out)["issue_date"], read_run(out)["weather_model"]) == (
        "2026-04-19",
        "ECMWF's 0.25° model",
    )
    assert_near_the_truth(out, morning)


def test_with_no_era5_land_the_history_is_era5s(today, morning):
    morning.hide(LAND)
    out = today(IOWA)
    assert "so ERA5 stands in" in notes(out)
    soil = history(out).stl1.squeeze()[-60:]
    np.testing.assert_allclose(soil, true_days(morning, IOWA, "2026-02-19", 60, model=ERA5), atol=1.5)


def test_an_old_forecast_never_passes_for_the_past(today, morning):
    for model in (IFS, IFS025):
        morning.freeze(model, 72)
    out = today(IOWA)
    assert read_run(out)["issue_date"] == "2026-04-16"
    assert "from 2026-04-16. Its dates before 2026-04-20 are past" in read_run(out)["findings"][0]
    assert len(bands(out)) == 19


def test_a_day_that_every_model_lacks_moves_the_issue_date_back(today, morning):
    for model in (IFS, IFS025):
        morning.lose_day(model, "2026-04-19", SOILS[1])
    assert read_run(today(IOWA))["issue_date"] == "2026-04-19"
    out = today(IOWA, "--depth", 20)
    assert (read_run(out)["issue_date"], len(bands(out))) == ("2026-04-17", 18)
    assert np.isfinite(bands(out)).all()


def test_with_no_reanalysis_the_doubt_is_large(today, morning):
    for model in (LAND, ERA5):
        morning.hide(model)
    out = today(IOWA)
    assert bands(out, "latest_error").item() == 2
    assert "share no days" in notes(out)
    assert "reanalysis_until" not in read_run(out)


def test_ecmwfs_soil_after_the_issue_date_reaches_only_its_own_line(today, morning, tmp_path):
    plain = today(IOWA)
    morning.alter(f"{IFS}/soil", lambda values, at: values - 15 * (at > np.datetime64("2026-04-21")))
    assert_same_forecast(plain, out := today(IOWA, "--cache", tmp_path / "other"))
    assert (bands(plain, "ecmwf") - bands(out, "ecmwf"))[2].item() == pytest.approx(15, abs=0.01)


def test_without_any_heights_the_coast_is_still_kept_from_the_sea(today, morning):
    morning.fail(404, match="HSURF")
    out = today((-92.4, 42.5, -92.2, 42.51))
    assert np.isfinite(bands(out)[0, 0]).tolist() == [True, True, False]
    for column, lon in enumerate((-92.4, -92.3)):
        np.testing.assert_allclose(
            bands(out, "ecmwf")[:2, 0, column], true_days(morning, (lon, 42.5), "2026-04-20", 2), atol=2
        )


def test_a_run_that_comes_during_the_read_is_taken_whole(today, morning, tmp_path):
    morning.after(6, lambda: morning.advance(12), match=f"{IFS}/.*chunk")
    out = today(IOWA)
    assert read_run(out)["weather_run"] == "2026-04-20T12:00Z"
    assert_same_forecast(out, today(IOWA, "--cache", tmp_path / "other"))


def test_other_forms_pages_and_passing_failures_change_nothing(today, morning, tmp_path):
    plain = today(IOWA)
    morning.old, morning.years_until, morning.page = "temperature_2m|HSURF", 2025, 40
    for how in (429, 503, "cut", "drop"):
        morning.fail(how, 2, match="chunk")
    assert_same_forecast(plain, today(IOWA, "--cache", tmp_path / "other"))
    assert any("year_2025" in request.path for request in morning.requests)


FAULTS = {
    "503": (lambda server: server.fail(503), "503"),
    "portal": (lambda server: server.fail("portal"), "login page"),
    "no range": (lambda server: server.fail("no-range"), "[Rr]ange"),
    "no forecast": (
        lambda server: [server.hide(model) for model in (IFS, IFS025)],
        "Neither of ECMWF's models",
    ),
    "all past": (
        lambda server: [server.freeze(model, 480) for model in (IFS, IFS025)],
        "all its days are past",
    ),
    "no soil": (
        lambda s: [s.hide(model, SOILS[0]) for model in (IFS, IFS025)],
        "no soil temperature for 2026-04-19",
    ),
    "a wrong chunk": (
        lambda server: server.alter(f"{LAND}/{SOILS[0]}/chunk_975", lambda v, _: v + 20),
        "leaps by 20",
    ),
    "a wrong model": (lambda server: server.alter(f"{IFS}/{SOILS[0]}", lambda v, _: v + 30), "was misread"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_is_one_message_that_offers_the_api(today, morning, tmp_path, fault):
    spoil, words = FAULTS[fault]
    spoil(morning)
    with pytest.raises(ChoiceError, match=words) as raised:
        today(IOWA)
    assert [answer[1:] for answer in raised.value.found["answers"]] == [("source", "free-api")]
    assert not (tmp_path / "out0").exists()
    assert not any(request.path.startswith("/api") for request in morning.requests)


def test_the_api_gives_the_same_forecast(today, morning):
    bucket = today(IOWA)
    morning.requests.clear()
    assert_same_forecast(bucket, today(IOWA, "--source", "free-api"), 0.1)
    assert all(request.path.startswith("/api") for request in morning.requests)


@pytest.mark.parametrize("portal", [False, True])
def test_offline_it_gives_the_last_forecast_and_its_age(today, morning, monkeypatch, portal):
    last = today(IOWA, "--crop", "maize")
    morning.advance()
    today((-93.0, 42.2))  # which renews the files that the two share
    monkeypatch.setattr(forecasters, "now", lambda: np.datetime64("2026-04-23T11"))
    morning.fail("portal") if portal else monkeypatch.setenv("SOILCAST_BUCKET", "http://127.0.0.1:1")
    out = today(IOWA, "--crop", "maize")
    assert "last forecast, from 2026-04-19. Its weather is 3 days old" in notes(out)
    assert "Offline" in read_run(out)["title"]
    np.testing.assert_array_equal(bands(out), bands(last))
    with pytest.raises(ChoiceError):
        today(IOWA, "--depth", 100)
    monkeypatch.setattr(forecasters, "now", lambda: np.datetime64("2026-05-23T11"))
    edges = today((-93.55, 41.95, -93.45, 42.05))  # the same cell
    assert "do not sow by it" in read_run(edges)["findings"][0]
    np.testing.assert_array_equal(bands(edges), bands(last))


def test_cancel_ends_a_stalled_read_and_leaves_nothing(tmp_path):
    with Meteo() as server:
        server.fail("stall", match="chunk")
        command = [
            Path(sys.executable).with_name("soilcast"),
            "today",
            "--area=-93.5,42",
            "--out",
            tmp_path / "out",
        ]
        child = subprocess.Popen(command, env=os.environ | server.env, stdout=subprocess.DEVNULL)
        assert server.stalled.wait(60)
        child.send_signal(signal.SIGTERM)
        assert child.wait(15) == 130
    assert not (tmp_path / "out").exists()
