"""Opens the service that a job names, and offers another when it fails."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ....common.errors import Answer, ChoiceError, hint
from ....common.services import API, BUCKET, FREE_API, KEY_VARIABLE, cache_folder
from ...core.progress import Log
from .api.client import Api
from .bucket.client import Bucket
from .service import Service, ServiceError
from .store import Store

_FREE = Answer("Use the Open-Meteo API: my use is non-commercial", "source", FREE_API)
_PAID = Answer("Use the Open-Meteo API with my key", "source", API)


def _service(source: str, store: Store, key: str) -> Service:
    if source == BUCKET:
        return Bucket(store)
    if source == API and not key:
        raise ChoiceError(
            f"There is no key for the Open-Meteo API. Keep it in QGIS's authentication store, or in "
            f"{KEY_VARIABLE}. Non-commercial use needs none{hint('source', FREE_API)}.",
            {},
            [_FREE],
        )
    return Api(store, key if source == API else None)


@contextmanager
def connected(source: str, cache: str | None, log: Log) -> Iterator[tuple[Service, Store]]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    with closing(Store(cache_folder(cache))) as store, closing(_service(source, store, key)) as service:
        log.info(f"Contacting {service.title} at {service.address}.")
        if source == FREE_API:
            log.info("Its limit of 600 calls a minute may make this wait.")
        try:
            yield service, store
        except ServiceError as error:
            if source != BUCKET:
                raise
            other = (
                f"with your key{hint('source', API)}"
                if key
                else f"for non-commercial use{hint('source', FREE_API)}"
            )
            message = f"{error.args[0]} The Open-Meteo API has the same data, {other}."
            raise ChoiceError(message, {}, [_PAID if key else _FREE]) from None
