"""The Climate Data Store through ECMWF's client, with its failures put in plain words."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import requests
from ecmwf.datastores import Client, config
from ecmwf.datastores.processing import DownloadError, ProcessingFailedError

from ....common.errors import InputError
from ...core.progress import Log

DEFAULT_URL = "https://cds.climate.copernicus.eu/api"
RETRY_SECONDS, TRIES = 20.0, 4
_KEPT = "What was fetched is kept, and the next run goes on from there."
_CUT_OFF = f"A download was cut off. Run again. {_KEPT}"
_FULL_QUEUE = re.compile("number (of )?queued requests", re.I)  # in both of the store's wordings


class TooLargeError(InputError):
    """The store refuses a request for its cost; a smaller one may pass."""


class StillThereError(InputError):
    """The failure is of the moment, and the request is worth coming back to."""


class QueueFullError(InputError):
    """The account has too many jobs waiting; the same request may pass later."""


def _settings() -> tuple[str, str]:
    """The address and token, from the variables and the file that ECMWF's tools use."""
    path = Path(os.environ.get("CDSAPI_RC", "~/.cdsapirc")).expanduser()
    lines = config.read_config(str(path)) if path.is_file() else {}
    saved = {name.strip("\ufeffï»¿ "): value.strip("'\"") for name, value in lines.items()}
    url = os.environ.get("CDSAPI_URL") or saved.get("url", DEFAULT_URL)
    return url, (os.environ.get("CDSAPI_KEY") or saved.get("key", "")).strip()


def has_token() -> bool:
    """Whether one is set. The store is not asked whether it is good."""
    return bool(re.fullmatch(r"[!-~]+", _settings()[1]))


def credentials() -> tuple[str, str]:
    url, key = _settings()
    if not has_token():
        raise InputError(
            "There is no Climate Data Store token. Copy it from your profile there into QGIS's "
            "authentication store, or into ~/.cdsapirc."
        )
    if urlsplit(url).scheme != "https" and urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
        raise InputError(f"The token would travel unencrypted to {url}. Use an https address.")
    return url.rstrip("/"), key


def _passing(status: int) -> bool:
    """Whether a status tells of the moment, and nothing of the job."""
    return status >= 500 or status in (408, 429)


class _Session(requests.Session):
    last_status = 0  # the client hides that of a failed download

    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        response = super().request(*args, **kwargs)
        self.last_status = response.status_code
        return response

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        """requests drops only the Authorization header when it is redirected to another host."""
        super().rebuild_auth(prepared_request, response)
        if self.should_strip_auth(response.request.url, prepared_request.url):
            prepared_request.headers.pop("PRIVATE-TOKEN", None)


class Store:
    def __init__(self, dataset: str, log: Log) -> None:
        self._dataset, (url, self._key), self._session = dataset, credentials(), _Session()
        for name in ("ecmwf", "multiurl"):
            logging.getLogger(name).addHandler(logging.NullHandler())
        # Making the client is the first request.
        log.info(f"Contacting the Climate Data Store at {urlsplit(url).hostname}.")
        self._client = Client(
            url,
            self._key,
            progress=False,
            retry_after=RETRY_SECONDS,
            maximum_tries=TRIES,
            session=self._session,
        )

    @contextmanager
    def _plainly(self, *, submitting: bool = False) -> Iterator[None]:
        try:
            yield
        except (requests.HTTPError, ProcessingFailedError) as error:
            lines = str(error).replace(self._key, "…").split("\n")
            said = " ".join(lines[1:] if isinstance(error, requests.HTTPError) else lines)
            status = getattr(getattr(error, "response", None), "status_code", 0)
            if _FULL_QUEUE.search(said) and (submitting or not _passing(status)):
                raise QueueFullError("Your queue at the Climate Data Store is full.") from None
            raise self._refusal(status, said[:300]) from None
        except requests.exceptions.ChunkedEncodingError:
            raise StillThereError(_CUT_OFF) from None
        except requests.RequestException as error:
            cause = "The Climate Data Store cannot be reached"
            if isinstance(error, requests.exceptions.ProxyError):
                cause = "The proxy refused the connection"
            raise StillThereError(
                f"{cause}. Check the connection and QGIS's proxy settings. {_KEPT}"
            ) from None

    def _refusal(self, status: int, said: str) -> InputError:
        limited = f"The Climate Data Store's rate limit was reached. Wait a while and run again. {_KEPT}"
        if _passing(status):
            down = f"The Climate Data Store is out of order ({status}). Run again later. {_KEPT}"
            return StillThereError(limited if status == 429 else down)
        if re.search("licen[cs]e|terms", said, re.I):
            return InputError(
                f"The terms of {self._dataset} are not accepted yet. Accept them on its Download tab at "
                "the Climate Data Store, and run again."
            )
        if re.search("cost limit|too large", said, re.I):
            return TooLargeError(
                f"The Climate Data Store finds even one day too costly. Choose a smaller area. {_KEPT}"
            )
        if re.search("rate limit|maximum number of|temporarily limited", said, re.I):
            return InputError(limited)
        if status in (401, 403):  # a job outlives a mistyped token, but after a 403 it is another account's
            return (StillThereError if status == 401 else InputError)(
                "The Climate Data Store does not accept the token. Copy it again from your profile "
                "there, with no user id in front."
            )
        return InputError(
            f"The Climate Data Store failed the request ({said or status}). Try again later. {_KEPT}"
        )

    def last_day(self) -> np.datetime64 | None:
        with self._plainly():
            end = self._client.get_collection(self._dataset).end_datetime
        return np.datetime64(end.date()) if end else None

    def submit(self, request: dict[str, Any]) -> str:
        with self._plainly(submitting=True):
            return self._client.submit(self._dataset, request).request_id

    def state(self, job: str) -> str:
        """queued, running, successful, or gone once the store has forgotten the job."""
        with self._plainly():
            try:
                remote = self._client.get_remote(job)
                if remote.results_ready:
                    return "successful"
                return "running" if remote.last_status == "running" else "queued"
            except requests.HTTPError as error:
                if getattr(error.response, "status_code", 0) not in (404, 410):
                    raise
            except ProcessingFailedError as error:
                if "API state" not in str(error):
                    raise
        return "gone"

    def fetch(self, job: str, target: Path) -> None:
        with self._plainly():
            try:
                self._client.get_results(job).download(str(target))
            except (DownloadError, FileNotFoundError):
                if _passing(status := self._session.last_status):
                    raise self._refusal(status, "") from None
                if status < 400:
                    raise StillThereError(_CUT_OFF) from None
                raise InputError(
                    f"The Climate Data Store no longer has a result. Run again. {_KEPT}"
                ) from None
