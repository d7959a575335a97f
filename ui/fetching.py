"""The part of a page that says which service a run contacts, and keeps its key and its cache."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ..plugin.algorithms.options import UNSET
from ..plugin.common.services import API, API_VARIABLE, BUCKET, CACHE_BYTES, CDS, FREE_API, bucket_address
from ..plugin.jobs.description import Option
from ..plugin.runtime import cache
from ..plugin.text import tr
from .fields import Field, make_field
from .widgets import Form, Note, row

# The field that holds each source's login. They are two, so that no change of source can send one
# service's secret to the other.
_LOGINS = {API: "KEY", CDS: "LOGIN", UNSET: "LOGIN"}


def _contacted(source: str) -> str:
    def host(variable: str, usual: str) -> str:
        return urlsplit(os.environ.get(variable, "")).hostname or usual

    bucket = tr("the Open-Meteo bucket ({})").format(urlsplit(bucket_address()).hostname)
    store = tr("the Climate Data Store ({})").format(host("CDSAPI_URL", "cds.climate.copernicus.eu"))
    api = tr("the Open-Meteo API ({})").format(host(API_VARIABLE, "open-meteo.com"))
    either = tr("{} if you have a token, and else {}").format(store, bucket)
    service = {BUCKET: bucket, CDS: store, UNSET: either}.get(source, api)
    terms = tr("Without a key it is for non-commercial use only.") if source == FREE_API else ""
    return f"{tr('Run contacts {}, which learns where your area lies.').format(service)} {terms}".strip()


class Fetching(QWidget):
    def __init__(self, fields: dict[str, Field]) -> None:
        """`fields` are the page's, which the logins join."""
        super().__init__()
        self._fields = fields
        self._rows: dict[str, QWidget] = {}
        self._running: dict[str, Any] | None = None
        self.notice, self.cache = Note(), Note()
        self.clear_button = QPushButton(tr("Clear"), clicked=self._clear)
        self.clear_button.setToolTip(tr("Deletes what was fetched from Open-Meteo. Results stay."))
        self._cache_row = row(self.cache, self.clear_button)
        self._cache_row.layout().setStretch(0, 1)
        Form(self).stack(self.notice, self._cache_row)
        fields["SOURCE"].widget.currentIndexChanged.connect(self._arrange)
        if tick := fields.get("FETCH_GUIDANCE"):
            tick.widget.toggled.connect(self._arrange)

    def add_rows(self, form: Form, source: Option) -> None:
        """The source, and under it the logins that it may need."""
        holder = QWidget()  # or showing a row would undo the collapse of a box around it
        form.addWidget(holder)
        form = Form(holder)
        self._rows["SOURCE"] = form.add(source.label, self._fields["SOURCE"].widget)
        labels = {API: tr("API key"), CDS: tr("Token, if not in ~/.cdsapirc")}
        for service in (service for service in labels if service in source.choices):
            field = self._fields[_LOGINS[service]] = make_field(Option("login", labels[service]))
            field.widget.setToolTip(tr("The password of a Basic authentication entry."))
            self._rows[_LOGINS[service]] = form.add(labels[service], field.widget)

    def refresh(self, running: dict[str, Any] | None) -> None:
        """`running` has the answers given to a run that is going, which may name another source."""
        self._running = running
        self._arrange()

    def _arrange(self) -> None:
        tick, chosen = self._fields.get("FETCH_GUIDANCE"), self._fields["SOURCE"].get()
        fetches = tick is None or tick.get()
        self.setVisible(fetches)
        for name, line in self._rows.items():
            line.setVisible(fetches and name in ("SOURCE", _LOGINS.get(chosen)))
        self.notice.say(_contacted((self._running or {}).get("SOURCE", chosen)))
        used = cache.size()
        self.cache.say(tr("Cache: {:,.1f} MB of at most {:g} GB").format(used / 1e6, CACHE_BYTES / 1e9))
        self.clear_button.setEnabled(used > 0 and self._running is None)
        self._cache_row.setVisible(chosen != CDS)

    def _clear(self) -> None:
        try:
            cache.clear()
        except OSError as error:
            self.cache.say(
                tr("The cache cannot be cleared: {}.").format(error.strerror or error), failure=True
            )
        else:
            self._arrange()

    def signed(self, values: dict[str, Any]) -> dict[str, Any]:
        """With the login of the source that they name, and no other."""
        others = {name: value for name, value in values.items() if name not in _LOGINS.values()}
        return others | {"LOGIN": values.get(_LOGINS.get(values.get("SOURCE", ""), ""))}

    def with_own_key(self, answers: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
        """The engine is given the key only to use it, so it cannot know to offer it."""
        offered = {value for _, option, value in answers if option == "source"}
        if offered == {FREE_API} and self._fields["KEY"].get():
            return [(tr("Use the API with my key"), "source", API), *answers]
        return answers
