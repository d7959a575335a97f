"""What only QGIS's own Python can check in the source."""

import ast
import enum
import importlib
import re
import subprocess
from functools import reduce

import pytest
from driving import open_panel
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QTranslator
from qgis.PyQt.QtWidgets import QLabel
from qgis.utils import reloadPlugin
from real_data import ROOT

SOURCES = [
    path
    for path in (*ROOT.glob("plugin/**/*.py"), *ROOT.glob("ui/*.py"))
    if "engine" not in path.parent.parts
]


def unscoped_enums(source):
    """Qt6 finds an enum's members only through the enum: Qt.Orientation.Horizontal, not Qt.Horizontal."""
    tree = ast.parse(source)
    imported = {
        alias.name: getattr(importlib.import_module(node.module), alias.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis")
        for alias in node.names
    }
    for node in ast.walk(tree):
        first, *rest = ast.unparse(node).split(".") if isinstance(node, ast.Attribute) else [""]
        if first in imported and all(name.isidentifier() for name in rest):
            owner = reduce(getattr, rest[:-1], imported[first])
            value = getattr(owner, rest[-1])
            if isinstance(value, int | enum.Enum) and type(value) not in (int, owner):
                yield ast.unparse(node)


def test_enums_are_scoped_as_qt6_needs():
    assert list(
        unscoped_enums("from qgis.PyQt.QtCore import Qt\nQt.Horizontal, Qt.Orientation.Vertical")
    ) == ["Qt.Horizontal"]
    sources = [path for path in SOURCES if path.name != "designer.py"]  # whose classes only QGIS 4.4 has
    assert [found for path in sources for found in unscoped_enums(path.read_text(encoding="utf-8"))] == []


def test_strings_can_be_extracted_and_translated(tmp_path):
    pytest.importorskip("PyQt5.pylupdate_main", reason="this QGIS came without Qt's translation tools")
    catalogue = tmp_path / "soilcast_de.ts"
    subprocess.run(["python3", "-m", "PyQt5.pylupdate_main", *SOURCES, "-ts", catalogue], check=True)
    text = catalogue.read_text(encoding="utf-8")
    assert text.count("<source>") > 200
    catalogue.write_text(
        re.sub(r'(<source>(.*?)</source>\s*<translation) type="unfinished">', r"\1>»\2", text, flags=re.S),
        encoding="utf-8",
    )
    subprocess.run(["lrelease", "-silent", catalogue], check=True)
    translator = QTranslator()
    assert translator.load("soilcast_de", str(tmp_path))
    QCoreApplication.installTranslator(translator)
    try:
        reloadPlugin("soilcast")
        panel = open_panel()
        panel.choose("train")
        algorithm = QgsApplication.processingRegistry().algorithmById("soilcast:train")
        shown = [
            *(panel.sample_button.text(), panel.job.currentText(), panel.page().help),
            *(algorithm.displayName(), algorithm.group(), algorithm.shortHelpString()),
            *(parameter.description() for parameter in algorithm.parameterDefinitions()),
            *algorithm.parameterDefinition("ALSO").headers(),
            *(label.text() for label in panel.page().findChildren(QLabel) if label.buddy()),
            *map(panel.inputs.date_order.itemText, range(panel.inputs.date_order.count())),
        ]
        assert [text for text in shown if "»" not in text] == []
    finally:
        QCoreApplication.removeTranslator(translator)
        reloadPlugin("soilcast")
