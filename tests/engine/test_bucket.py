"""`Bucket` against the mock, whose values are synthetic."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest
from loopback_meteo import LAKE, PLACES, SEA, Meteo, Reply
from loopback_meteo import models as mock
from loopback_meteo.world import Series, land
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.core.sphere import on_sphere
from soilcast.plugin.engine.read.meteo import store, web
from soilcast.plugin.engine.read.meteo.bucket import remote
from soilcast.plugin.engine.read.meteo.bucket.client import Bucket
from soilcast.plugin.engine.read.meteo.service import (
    AIR,
    ERA5,
    IFS,
    IFS025,
    LAND,
    RAIN,
    SNOW,
    SOILS,
    SUN,
    OfflineError,
    Points,
    ServiceError,
)

RUN, SOIL = np.datetime64("2026-10-16T00"), SOILS[0]
RECENT = np.arange(RUN - 500, RUN + 400)  # chunks 986 to 988
ONE_CHUNK = np.arange(RUN - 300, RUN + 100)  # 987
NEW_YEAR = np.arange("2021-12-01T00", "2022-01-20T00", dtype="datetime64[h]")


def points(*pairs):
    return Points(*np.array(pairs, float).reshape(-1, 2).T)


def square(lon, lat, reach):
    steps = np.arange(-reach, reach + 1) / 10
    return points(*((lon + east, lat + north) for north in steps for east in steps))


FIELD = points(PLACES["iowa"])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(web, "FIRST_PAUSE", 0.001)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Meteo(RUN) as server:
        monkeypatch.setenv("SOILCAST_BUCKET", server.address)
        yield server


@pytest.fixture
def opened(server, tmp_path):
    """Closes the last bucket and opens another on the same cache, as the next job would."""
    with ExitStack() as stack:

        def again():
            stack.close()
            server.requests.clear()
            return stack.enter_context(closing(Bucket(stack.enter_context(closing(store.Store(tmp_path))))))

        yield again


@pytest.fixture
def right(server):
    def check(bucket, model=LAND, names=(SOIL,), where=FIELD, hours=RECENT):
        found = bucket.hourly(model, names, where, hours)
        assert np.isfinite(found).any(axis=2).all()
        expected = [server.truth(model, name, *where, hours) for name in names]
        np.testing.assert_allclose(found, expected, atol=1e-4)

    return check


def asked(server, pattern):
    return [request for request in server.requests if re.search(pattern, request.path)]


def spoil(server, change):
    """`change(request, answer)` gives the reply, where `answer(request)` gives the mock's own."""
    answer = server.bucket.answer
    server.bucket.answer = lambda request: change(request, answer)


def without(server, pattern):
    """The keys are neither listed nor served."""
    file, inside = server.bucket.file, server.bucket._inside
    server.bucket.file = lambda key: None if re.search(pattern, key) else file(key)
    server.bucket._inside = lambda at: [name for name in inside(at) if not re.search(pattern, at + name)]


def unlist_tags(server):
    server.fail(lambda body: re.sub(rb"<ETag>.*?</ETag>", b"", body), match="list-type")


def unheeded(request, answer):
    request.headers.pop("if-match", None)
    return answer(request)


def untagged(request, answer):
    reply = answer(request)
    reply.headers["Last-Modified"] = reply.headers.pop("ETag", "")
    return reply


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("model", [LAND, ERA5, IFS, IFS025])
def test_each_model_in_both_file_forms_and_across_0_and_180_degrees(server, opened, right, model, old):
    server.old = old
    pairs = [PLACES["new york"], PLACES["southern"], (-0.2, 52), (-0.01, 52), (0.13, 52.1), (359.9, 51.9)]
    where = points(*pairs, (179.8, 67), (180, 67), (-179.87, 67.1), (180.2, 66.9), pairs[0])
    right(opened(), model, (SOIL, SNOW) if model == LAND else (AIR, RAIN, SUN), where)


@pytest.mark.parametrize("first", range(3))
@pytest.mark.parametrize("count", [1, 2, 7])
def test_three_hour_steps_from_and_to_any_hour(opened, right, first, count):
    right(opened(), IFS025, (SOIL, RAIN, SUN), hours=RUN + 18 + first + np.arange(count))


@pytest.mark.parametrize("old", [False, "year_"])
def test_year_files_then_chunks_from_a_paged_listing(server, opened, right, old):
    server.old, server.page = old, 30
    right(opened(), hours=np.arange("2020-12-20T00", NEW_YEAR[-1], dtype="datetime64[h]"))
    files = {request.path.rpartition("/")[2] for request in asked(server, SOIL)}
    assert files == {"year_2020.om", "year_2021.om", "chunk_904.om", "chunk_905.om"}


def test_chunks_fill_a_year_files_gap_and_do_not_override_it(server, opened):
    hours, gap = NEW_YEAR[: 31 * 24], np.datetime64("2021-12-28T00")
    server.alter("year_", lambda values, stamps: np.where(stamps < gap, 5, np.nan))
    expected = np.where(hours < gap, 5, server.truth(LAND, SOIL, *FIELD, hours))
    np.testing.assert_equal(opened().hourly(LAND, [SOIL], FIELD, hours)[0], expected)


def test_chunks_that_are_merged_into_a_year_after_the_listing(server, opened, right):
    server.after(1, lambda: setattr(server, "years_until", 2022), "chunk_")
    right(opened(), hours=NEW_YEAR)
    assert asked(server, "year_2022")


def test_what_is_lacking_is_nan(server, opened, right):
    server.lose_day(IFS025, "2026-10-10")
    server.hide(ERA5)
    without(server, f"{LAND}.*chunk_986")
    bucket = opened()
    right(bucket, IFS025, (SOIL, RAIN))
    assert bucket.state(ERA5) is None
    assert np.isnan(bucket.hourly(ERA5, [SOIL], FIELD, RECENT)).all()
    found = bucket.hourly(LAND, [SOIL, RAIN], points(PLACES["iowa"], SEA, LAKE), RECENT)
    held = (np.datetime64("2026-10-01") <= RECENT) & (bucket.state(LAND).end > RECENT)
    np.testing.assert_equal(np.isfinite(found[0, 0]), held)
    assert np.isfinite(found).sum() == held.sum()
    assert bucket.hourly(IFS025, [SOIL], points(), RECENT).shape == (1, 0, len(RECENT))
    assert bucket.hourly(IFS025, [SOIL], FIELD, RECENT[:0]).shape == (1, 1, 0)


@pytest.mark.parametrize(("model", "km"), [(IFS, 30), (ERA5, 40)])
def test_a_point_at_sea_takes_the_nearest_land_in_reach(server, opened, model, km):
    where = points(*((0.4 + 0.05 * step, 52.03) for step in range(20)), LAKE, SEA)
    lon, lat = mock.MODELS[model].grid.place(land(mock.MODELS[model])[0])
    apart = np.linalg.norm(on_sphere(lon, lat) - on_sphere(*where)[:, None], axis=2)
    expected = server.truth(model, SOIL, lon[apart.argmin(1)], lat[apart.argmin(1)], ONE_CHUNK)
    expected[apart.min(1) > km] = np.nan
    np.testing.assert_equal(opened().hourly(model, [SOIL], where, ONE_CHUNK)[0], expected)


def test_land_with_heights_and_without(server, opened, right):
    where = points(PLACES["iowa"], LAKE, SEA, (180.5, 67), (180.6, 67), (0, 90), (0, -90))
    expected = [True, False, False, True, False, False, False]
    assert opened().land(where).tolist() == expected
    server.hide(LAND)
    assert opened().land(where.some([0, 1, 2])).tolist() == expected[:3]
    server.mend()
    without(server, "HSURF")
    bucket = opened()
    assert bucket.land(where).tolist() == expected
    assert bucket.state(LAND)
    right(bucket)
    found = bucket.hourly(IFS, [SOIL], where.some([0, 1, 2]), RECENT)[0, :, 0]
    assert (found[:2] < 40).all()  # the sea and the lake are at 45 °C
    assert np.isnan(found[2])
    server.hide(LAND)
    with pytest.raises(ServiceError, match="lacks ERA5-Land"):
        opened().land(where)


def test_calls_at_once_share_listings_and_heights(server, opened, right):
    server.delay, bucket = 0.02, opened()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda back: right(bucket, IFS, hours=ONE_CHUNK - 504 * back), range(6)))
    assert len(asked(server, "^/$")) == 2
    assert len(asked(server, "HSURF")) <= 3
    assert len(asked(server, "chunk_")) == 3 * 6


def test_a_degree_takes_a_request_a_row(server, opened, right):
    right(opened(), where=square(*PLACES["iowa"], 5), hours=ONE_CHUNK)
    assert len(asked(server, "chunk_")) == 13
    assert sum(request.sent for request in asked(server, "chunk_")) < 100_000


@pytest.mark.parametrize("old", [False, True])
def test_only_what_changed_or_is_new_is_fetched_again(server, opened, right, old):
    server.old = old
    right(opened())
    right(opened(), where=points((-93.52, 42.01)))
    assert len(server.requests) == len(asked(server, "^/$")) == 2
    right(opened(), where=points((-94.1, 42)))
    assert len(asked(server, "chunk_987")) == 1
    server.advance()
    right(opened())
    assert asked(server, r"\.om") == asked(server, "chunk_987") != []


def test_a_trimmed_cache_is_filled_again(server, opened, right, monkeypatch):
    monkeypatch.setattr(store, "CACHE_BYTES", 300_000)
    hours = np.arange(RUN - 504 * 30, RUN)
    right(opened(), where=square(*PLACES["iowa"], 1), hours=hours)
    cold = len(server.requests)
    right(opened(), where=square(*PLACES["iowa"], 1), hours=hours)
    assert 2 < len(server.requests) < cold


def test_a_newer_run_drops_the_listings(server, opened, right):
    bucket = opened()
    assert bucket.state(IFS) == (RUN, RUN + 361)
    right(bucket, IFS)
    server.requests.clear()
    bucket.state(IFS)
    right(bucket, IFS)
    assert [request.path for request in server.requests] == [f"/data/{IFS}/static/meta.json"]
    server.advance(12)
    assert bucket.state(IFS).run == RUN + 12
    right(bucket, IFS)


@pytest.mark.parametrize("after", range(3))
@pytest.mark.parametrize("habit", [None, unheeded, untagged])
def test_a_file_that_is_replaced_during_the_read_is_started_over(server, opened, right, after, habit):
    if habit:
        spoil(server, habit)
    if habit is untagged:
        unlist_tags(server)
    server.after(after, server.advance, "chunk_")
    right(opened(), IFS, hours=ONE_CHUNK)
    assert server.run == RUN + 24
    if not habit:
        assert asked(server, "chunk_")[after].status == 412
    if after:
        assert [each.headers["range"] for each in asked(server, "chunk_")].count("bytes=-4096") == 2


def test_a_file_that_keeps_changing_is_given_up(server, opened):
    server.fail(412, match="chunk_")
    with pytest.raises(ServiceError, match="keeps changing"):
        opened().hourly(LAND, [SOIL], FIELD, RECENT)


def test_a_mirror_under_a_path_whose_listing_has_no_tags(server, opened, right, monkeypatch):
    def below(request, answer):
        request.path = request.path.split("/mirror", 1)[1]
        return answer(request)

    spoil(server, below)
    unlist_tags(server)
    monkeypatch.setenv("SOILCAST_BUCKET", server.address.replace("//", "//me:SECRET@") + "/mirror/")
    right(bucket := opened(), IFS)
    assert bucket.address == f"{server.address}/mirror"
    right(opened(), IFS)
    assert len(asked(server, "chunk_")) == 3
    server.advance()
    right(opened(), IFS)


@pytest.mark.parametrize(
    "address", ["127.0.0.1/mirror", "http://127.0.0.1:port", "http://[::1", "file:///mirror"]
)
def test_an_address_that_is_none_is_refused(opened, monkeypatch, address):
    monkeypatch.setenv("SOILCAST_BUCKET", address)
    with pytest.raises(InputError, match="SOILCAST_BUCKET is no web address"):
        opened()


def test_through_a_proxy(server, opened, right, monkeypatch):
    monkeypatch.setenv("http_proxy", server.address)
    monkeypatch.setenv("no_proxy", "")
    right(opened())
    assert all(request.target.startswith(server.address) for request in server.requests)


def test_passing_faults_are_outlasted_and_lasting_ones_are_said(server, opened, right):
    for fault, match in ((429, "list-type"), (503, "HSURF"), ("cut", "chunk_986"), ("drop", "chunk_987")):
        server.fail(fault, 2, match)
    right(opened())
    server.fail(500, match="chunk_")
    with pytest.raises(ServiceError, match="HTTP 500"):
        opened().hourly(LAND, [AIR], FIELD, RECENT)
    server.fail("portal")
    with pytest.raises(OfflineError, match="login page"):
        opened().state(LAND)


def test_of_a_server_that_ignores_range_only_small_files_are_taken(server, opened, monkeypatch):
    server.fail("no-range")
    bucket = opened()
    assert bucket.land(points(PLACES["iowa"], SEA)).tolist() == [True, False]
    assert len(asked(server, "HSURF")) == 1
    with pytest.raises(ServiceError, match="ignores Range"):
        bucket.hourly(LAND, [SOIL], FIELD, ONE_CHUNK)
    assert sum(request.sent for request in server.requests) < 50e6
    monkeypatch.setattr(remote, "ALL_WHOLE_BYTES", 1000)
    with pytest.raises(ServiceError, match="ignores Range"):
        opened().land(points(PLACES["peru"]))


@pytest.mark.parametrize("after", range(3))
@pytest.mark.parametrize("damage", [lambda body: b"\xff" * len(body), lambda body: body[:-1]])
def test_a_damaged_reply_is_refused_and_not_cached(server, opened, right, after, damage):
    server.after(after, lambda: server.fail(damage, 1, "chunk_"), "chunk_")
    with pytest.raises(ServiceError, match=r"chunk_987\.om cannot be used"):
        opened().hourly(LAND, [SOIL], FIELD, ONE_CHUNK)
    right(opened())


def test_another_range_than_was_asked_for_is_refused(server, opened):
    def shifted(request, answer):
        if found := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("range", "")):
            request.headers["range"] = f"bytes={int(found[1]) + 1}-{int(found[2]) + 1}"
        return answer(request)

    spoil(server, shifted)
    with pytest.raises(ServiceError, match="other bytes"):
        opened().land(FIELD)


@pytest.mark.parametrize(
    ("key", "other"),
    [(f"{LAND}/{SOIL}", f"{ERA5}/{SOIL}"), (f"{LAND}/static", f"{ERA5}/static"), ("chunk_987", "year_2020")],
)
def test_a_file_of_another_shape_is_refused(server, opened, key, other):
    file = server.bucket.file
    server.bucket.file = lambda name: file(name.replace(key, other))
    with pytest.raises(ServiceError, match="has the shape"):
        opened().hourly(LAND, [SOIL], FIELD, ONE_CHUNK)


def test_a_stray_value_is_dropped_and_kelvin_is_refused(server, opened):
    server.alter(SOIL, lambda values, stamps: np.where(stamps == ONE_CHUNK[5], 300, values))
    server.alter(AIR, lambda values, stamps: values + 273.15)
    bucket = opened()
    assert np.flatnonzero(np.isnan(bucket.hourly(IFS, [SOIL], FIELD, ONE_CHUNK))).tolist() == [5]
    with pytest.raises(ServiceError, match="impossible values"):
        bucket.hourly(IFS, [AIR], FIELD, ONE_CHUNK)


@pytest.mark.parametrize(
    "change",
    [
        "[1]",
        '{"data_end',
        {"data_end_time": None},
        {"data_end_time": 0},
        {"data_end_time": 1e30},
        {"last_run_initialisation_time": "2026"},
        {"last_run_initialisation_time": np.nan},
        {"chunk_time_length": 252},
        {"temporal_resolution_seconds": 900},
    ],
)
def test_a_senseless_state_is_refused(server, opened, change):
    server.fail(
        lambda body: (change if isinstance(change, str) else json.dumps(json.loads(body) | change)).encode()
    )
    with pytest.raises(ServiceError, match=r"meta\.json cannot be used"):
        opened().state(IFS)


@pytest.mark.parametrize(
    "page",
    [
        "<ListBucketResult><Contents>",
        "<Error/>",
        "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>",
        "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>1</NextContinuationToken>"
        "</ListBucketResult>",
    ],
)
def test_a_broken_or_endless_listing_is_refused(server, opened, page):
    server.fail(Reply.of(200, page, "application/xml"))
    with pytest.raises(ServiceError, match="no whole list"):
        opened().land(FIELD)
    assert len(server.requests) <= 2


def test_the_runs_are_listed(server, opened):
    without(server, "2026/10/01/1200Z")
    bucket, expected = opened(), np.arange("2026-09-30T12", "2026-10-03T01", 12, dtype="datetime64[h]")
    np.testing.assert_equal(bucket.runs(IFS, expected[0] - 11, expected[-1]), np.delete(expected, 2))
    assert len(server.requests) == len(asked(server, "^/$")) == 1 + 1 + 2 + 4
    np.testing.assert_equal(bucket.runs(IFS, RUN - 12, RUN + 9000), [RUN - 12, RUN])
    assert bucket.runs(ERA5, RUN - 99, RUN).dtype == RUN.dtype


@pytest.mark.parametrize("model", [IFS, IFS025])
def test_a_run_by_the_hour_and_then_from_the_cache(server, opened, model):
    start, names, known = RUN - 240, (SOIL, RAIN, SUN), mock.MODELS[model]
    first = int(start.astype(int))
    stamps, cell = first + known.steps(first), known.grid.nearest(*FIELD)
    expected = np.full((3, 2, 361), np.nan)
    for at, name in enumerate(names):
        expected[at, 1] = Series(known, name, first + 361, (first,)).hourly(
            cell, first + np.arange(361), stamps
        )
    expected[1:, :, 0] = np.nan
    for _ in range(2):
        found = opened().run(model, names, points(SEA, PLACES["iowa"]), start)
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert not asked(server, r"data_run|\.om")


def test_what_a_run_lacks_is_nan_until_it_comes(server, opened):
    server.hide(IFS, SNOW)
    server.fail(404, match=AIR)
    bucket = opened()
    assert np.isnan(bucket.run(IFS, [SOIL], FIELD, RUN + 12)).all()
    assert np.isfinite(bucket.run(IFS, [SOIL, SNOW, AIR], FIELD, RUN)).sum((1, 2)).tolist() == [361, 0, 0]
    assert np.isfinite(bucket.run(IFS, [SOIL], FIELD, RUN - 6)).sum() == 145
    server.mend()
    assert np.isfinite(opened().run(IFS, [SOIL, SNOW, AIR], FIELD, RUN)).all()


def test_a_run_whose_steps_are_in_doubt_gives_no_values(server, opened):
    server.fail(lambda body: body.replace(b'"2026-10-16T05:00Z", ', b""), 1, "Z/meta")
    assert np.isnan(opened().run(IFS, [SOIL], FIELD, RUN)).all()
    for old, new in (
        (b"15T12:00:00Z", b"15T00:00:00Z"),
        (b"16T05:00Z", b"16T03:00Z"),
        (b"16T05:00Z", b"soon"),
    ):
        server.fail(lambda body, old=old, new=new: body.replace(old, new), 1, "Z/meta")
        with pytest.raises(ServiceError, match=r"meta\.json cannot be used"):
            opened().run(IFS, [SOIL], FIELD, RUN - 12)


def test_closing_ends_a_read(server, opened):
    server.fail("stall", match="chunk_")
    bucket = opened()
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(bucket.hourly, LAND, SOILS, FIELD, np.arange(RUN - 20_000, RUN))
        assert server.stalled.wait(30)
        bucket.close()
        assert "stopped" in str(reading.exception())
    with pytest.raises(ServiceError, match="stopped"):
        bucket.hourly(LAND, SOILS, FIELD, RECENT)
