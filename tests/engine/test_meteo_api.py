"""The Open-Meteo API's client, against the mock on loopback."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from loopback_meteo import LAKE, PLACES, SEA, Meteo, Reply, api_error
from soilcast.plugin.common.errors import ChoiceError, InputError
from soilcast.plugin.engine.read.meteo import web
from soilcast.plugin.engine.read.meteo.api.calls import ARCHIVE, FORECAST, PAST, RUNS, Calls
from soilcast.plugin.engine.read.meteo.api.client import Api
from soilcast.plugin.engine.read.meteo.bucket.client import Bucket
from soilcast.plugin.engine.read.meteo.service import (
    AIR,
    ERA5,
    IFS,
    IFS025,
    LAND,
    RANGES,
    SNOW,
    SOILS,
    OfflineError,
    Points,
    ServiceError,
)
from soilcast.plugin.engine.read.meteo.store import Store

RUN = np.datetime64("2026-10-16T00")
KEY = "s3cret+key"
WEEK = RUN - 20 * 24 + np.arange(168)
YEARS = RUN + np.arange(-1000 * 24, 0)
NAMES = [*SOILS, AIR, SNOW]


def at(*places):
    return Points(*np.transpose(places))


def square(side):
    east, north = np.mgrid[:side, :side].reshape(2, -1) / 10
    return Points(east - 94.6, north + 40.9)


IOWA = at(PLACES["iowa"])


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were asked for. They pass at once, and only they move the clock on from 10:00 UTC."""
    asked, real = [], web.Web.pause

    def pause(self, seconds):
        asked.append(seconds)
        real(self, 0)

    monkeypatch.setattr(web.Web, "pause", pause)
    monkeypatch.setattr(time, "time", lambda: (int(RUN.astype(int)) + 10) * 3600 + sum(asked))
    return asked


@pytest.fixture
def server(monkeypatch, waits):
    with Meteo(RUN) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield store


@pytest.fixture
def connect(server, store):
    """Each call is another run, with the same cache."""
    with ExitStack() as stack:
        yield lambda key=None: stack.enter_context(closing(Api(store, key)))


def spans(server):
    return [(r.query["start_date"], r.query["end_date"]) for r in server.requests if "start_date" in r.query]


@pytest.mark.parametrize("model", [LAND, ERA5, IFS, IFS025])
def test_it_gives_what_the_bucket_gives(connect, store, model):
    edges = [(179.96, 67), (-179.9, 67.1), (360.02, 52), (-0.06, 52), (-92.2, 42.03), (-92.31, 43.24)]
    points, api = at(PLACES["iowa"], PLACES["southern"], LAKE, SEA, *edges), connect()
    hours = RUN + np.arange(-50 * 24 + 5, 17 * 24)
    with closing(Bucket(store)) as bucket:
        assert api.state(model).run == bucket.state(model).run
        assert api.land(points).tolist() == bucket.land(points).tolist()
        ours, theirs = (each.hourly(model, list(RANGES), points, hours) for each in (api, bucket))
        np.testing.assert_allclose(ours, theirs, atol=0.051)
        assert np.isnan(ours[:, 3]).all()
        assert np.isfinite(ours[0, 2, 0]) == (model != LAND)  # the lake takes its shore
        if model in (IFS, IFS025):
            assert (
                api.runs(model, RUN - 50, RUN + 50).tolist()
                == bucket.runs(model, RUN - 50, RUN + 50).tolist()
            )
            ours, theirs = (each.run(model, list(RANGES), points, RUN - 36) for each in (api, bucket))
            np.testing.assert_allclose(ours, theirs, atol=0.051)
            assert np.isfinite(ours[:, 0, 1:]).all()


def test_the_state_comes_from_where_the_series_end(server, connect):
    api = connect()
    assert api.state(LAND).end == RUN - 5 * 24
    server.advance(18)
    server.freeze(IFS025, 90)
    server.hide(ERA5)
    assert [api.state(model).run for model in (IFS, IFS025)] == [RUN + 12, RUN - 72]
    assert api.state(ERA5) is None
    assert np.isnan(api.hourly(ERA5, [AIR], IOWA, WEEK)).all()


def test_the_next_morning_asks_only_for_what_may_have_changed(server, connect):
    points, hours = square(2), RUN + np.arange(-200 * 24, 400)

    def read():
        api = connect()
        server.requests.clear()
        with ThreadPoolExecutor() as pool:
            found = pool.map(lambda model: api.hourly(model, NAMES, points, hours), (LAND, IFS))
        for model, values in zip((LAND, IFS), found, strict=True):
            truth = [server.truth(model, name, *points, hours) for name in NAMES]
            np.testing.assert_allclose(values, truth, atol=0.051)

    server.lose_day(LAND, "2026-08-30")
    read()
    read()
    assert not spans(server)
    server.mend()
    server.advance()
    read()
    asked = sorted(spans(server))
    assert asked[:2] == [("2026-08-30", "2026-08-30"), ("2026-10-08", "2026-10-11")]
    assert (asked[2][0], asked[-1][1]) == ("2026-10-14", "2026-11-01")


def test_a_long_history_comes_in_pieces(server, connect):
    hours = np.arange("1949-12-30T05", "1958", dtype="datetime64[h]")
    found = connect(KEY).hourly(LAND, [AIR], IOWA, hours)
    np.testing.assert_allclose(found[0], server.truth(LAND, AIR, *IOWA, hours), atol=0.051)
    assert len(spans(server)) == 1 + 3


def test_a_past_run_is_fetched_once_and_a_missing_one_is_empty(server, connect):
    first = connect().run(IFS, NAMES, IOWA, RUN - 24)
    server.requests.clear()
    np.testing.assert_array_equal(connect().run(IFS, NAMES[::-1], IOWA, RUN - 24), first[::-1])
    assert not any("run" in request.query for request in server.requests)
    assert np.isnan(connect().run(IFS, NAMES, IOWA, RUN - 200 * 24)).all()
    text = "Unexpected error while streaming data: modelRunUnavailable(model: ecmwf_ifs)"
    server.fail(Reply.of(200, text, "application/json"), match="run=")
    assert np.isnan(connect().run(IFS, NAMES, IOWA, RUN - 48)).all()


def test_it_waits_for_the_minute_also_across_runs(server, connect, waits):
    for east in (0, 1):
        points = square(3)
        connect().hourly(LAND, NAMES, points._replace(lon=points.lon + east), YEARS)
    assert server.api.weight > 700
    assert sum(waits) == 60
    assert {request.status for request in server.requests} == {200}


def test_what_cannot_fit_is_refused_before_any_request(server, connect):
    with pytest.raises(
        ChoiceError, match=r"121 cell.* about 6,655 calls.* enough for about 81 cell"
    ) as refusal:
        connect().allow(121, 1100, 7)
    assert refusal.value.found["answers"][0].value == "bucket"
    with pytest.raises(ChoiceError, match="625 new cells"):
        connect().land(square(25))
    connect(KEY).allow(5000, 1100, 7)
    assert not server.requests
    with pytest.raises(ChoiceError, match="121 cell"):
        connect().hourly(LAND, NAMES, square(11), YEARS)
    assert server.api.weight == 1 + 121


def test_spent_calls_are_remembered_and_the_cache_is_not_counted(connect, store, waits):
    api, points = connect(), square(2)
    api.hourly(LAND, NAMES, points, YEARS)
    waits.append(60)
    Calls(store, None).quota.book(4700, 1)
    with pytest.raises(ChoiceError, match=r"about 171 calls.* 124 of this hour's 5,000 .* after 11:00 UTC"):
        connect().allow(4, 1000, 6)
    api = connect()
    api.land(points)
    api.allow(4, 1000, 6)
    waits.append(3600)
    connect().allow(100, 1000, 6)
    Calls(store, None).quota.book(4990, 1)
    waits.append(3600)
    with pytest.raises(ChoiceError, match=r"of today's 10,000 .* after 00:00 UTC"):
        connect().allow(4, 1000, 6)


@pytest.mark.parametrize("fault", ["Minutely", 429, 503, "cut", "drop", lambda body: body[:-9]])
def test_a_passing_fault_is_waited_out(server, connect, waits, fault):
    server.fail(fault, 2, "start_date")
    found = connect().hourly(LAND, [AIR], IOWA, WEEK)
    np.testing.assert_allclose(found[0], server.truth(LAND, AIR, *IOWA, WEEK), atol=0.051)
    assert (sum(waits) == 120) == (fault == "Minutely")


@pytest.mark.parametrize(
    ("window", "said"), [("Hourly", "5,000 calls an hour"), ("Daily", "10,000 calls a day")]
)
def test_a_limit_that_others_used_up_is_not_tried_again(server, connect, window, said):
    server.fail(window)
    with pytest.raises(ChoiceError, match=f"{said} is used up"):
        connect().state(IFS)
    with pytest.raises(ChoiceError, match=" 0 of "):
        connect().state(IFS)
    assert len(server.requests) == 1


def changed(change):
    def damage(body):
        change(place := json.loads(body))
        return json.dumps(place).encode()

    return damage


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (429, "too many requests.*concurrent"),
        ("Minutely", "too many requests.*Minutely"),
        (503, "failed .HTTP 503"),
        (api_error(400, "The supplied API key is invalid."), "refuses the key"),
        (api_error(401, "API key required. Please add &apikey= to the URL."), "refuses the key"),
        (
            api_error(403, "This API endpoint requires the API Professional or Enterprise plan"),
            "Professional plan",
        ),
        (api_error(400, f"Odd\0 {KEY} s3cret%2Bkey"), 'HTTP 400 ."Odd … …"'),
        (lambda body: b"Unexpected error while streaming data: timeoutReached", "no whole JSON"),
        (lambda body: b"[" + body + b"," + body + b"]", "more or fewer"),
        (lambda body: b"[]", "more or fewer"),
        (lambda body: b"[7]", "lacks some"),
        (changed(lambda place: place["hourly"].pop(AIR)), "lacks some"),
        (changed(lambda place: place["hourly"][AIR].pop()), "more or fewer"),
        (changed(lambda place: place["hourly"].update({AIR: ["warm"] * 168})), "lacks some"),
        (
            changed(lambda place: place["hourly"].update({AIR: [285.0] * 168})),
            "impossible values, such as 285",
        ),
        (
            changed(lambda place: place["hourly"].update(time=[t + 3600 for t in place["hourly"]["time"]])),
            "other hours",
        ),
        (changed(lambda place: place["hourly_units"].update({AIR: "°F"})), "in °C"),
        (changed(lambda place: place.update(longitude=93.5)), "other places"),
    ],
)
def test_a_lasting_fault_gives_one_message_and_leaves_nothing(server, connect, fault, said):
    server.fail(fault, match="start_date=2026-09")
    with pytest.raises(ServiceError, match=said) as error:
        connect(KEY).hourly(LAND, [AIR], IOWA, WEEK)
    assert "s3cret" not in str(error.value)
    server.mend()
    found = connect(KEY).hourly(LAND, [AIR], IOWA, WEEK)
    np.testing.assert_allclose(found[0], server.truth(LAND, AIR, *IOWA, WEEK), atol=0.051)


def test_a_login_page_is_offline_and_closing_ends_a_stalled_call(server, connect):
    server.fail("portal", 1)
    with pytest.raises(OfflineError, match="login page"):
        connect().state(IFS)
    server.fail("stall")
    api = connect()
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(api.state, IFS)
        assert server.stalled.wait(20)
        api.close()
        assert "stopped" in str(asked.exception(20))


def test_the_key_reaches_the_service_and_not_the_cache(server, connect, store, tmp_path):
    api = connect(KEY)
    api.hourly(IFS, [AIR], IOWA, WEEK)
    api.run(IFS, [AIR], IOWA, RUN)
    store.close()
    assert {request.query["apikey"] for request in server.requests} == {KEY}
    assert b"s3cret" not in api.address.encode() + b"".join(file.read_bytes() for file in tmp_path.iterdir())


def test_each_span_goes_to_the_host_that_has_it(server, connect, monkeypatch):
    today, asked, url = np.datetime64("now").astype("datetime64[D]"), [], Calls.url
    server.advance(int((today - server.run).astype(int)))

    def spy(self, host, query):
        asked.append((host, query.get("start_date")))
        return url(self, host, query)

    monkeypatch.setattr(Calls, "url", spy)
    api, hours = connect(), server.run + np.arange(-200 * 24, 400)
    for model in (LAND, IFS):
        api.hourly(model, [AIR], IOWA, hours)
    api.run(IFS, [AIR], IOWA, server.run)
    first, recent = str(today - 200), str(today - 45)
    assert {(ARCHIVE, first), (PAST, first), (FORECAST, recent), (RUNS, None)} <= set(asked)


def test_addresses(store, monkeypatch):
    """They are only made, and none is asked."""
    monkeypatch.delenv("SOILCAST_API", raising=False)
    assert [Calls(store, None).url(host, {}) for host in (ARCHIVE, FORECAST, PAST, RUNS)] == [
        "https://archive-api.open-meteo.com/v1/archive?",
        "https://api.open-meteo.com/v1/forecast?",
        "https://historical-forecast-api.open-meteo.com/v1/forecast?",
        "https://single-runs-api.open-meteo.com/v1/forecast?",
    ]
    assert Calls(store, "k").url(FORECAST, {}) == "https://customer-api.open-meteo.com/v1/forecast?apikey=k"

    def sends_key(root):
        monkeypatch.setenv("SOILCAST_API", root)
        return "apikey" in parse_qs(urlsplit(Calls(store, KEY).url(FORECAST, {})).query)

    assert sends_key("https://weather.invalid/")
    assert not sends_key("http://weather.invalid")
    assert not sends_key("http://localhost@weather.invalid")
    assert sends_key("http://localhost:8080")
    monkeypatch.setenv("http_proxy", "http://proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "other.invalid")
    assert not sends_key("http://localhost:8080")
    with pytest.raises(InputError, match="SOILCAST_API is no web address"):
        sends_key("weather.invalid")
