"""A table's columns and what was made of them, as the panel shows them."""

from typing import Any

import pandas as pd

from .cells import cell_text
from .columns import Columns
from .corrections import units_for
from .depths import length_unit
from .roles import MEASURED, ROLES

_SHOWN_ROWS = 8


def proposal(columns: Columns) -> dict[str, Any]:
    table = columns.table
    roles = {
        role: name for role, name in columns.roles.items() if role != "value" or "parameter" in columns.roles
    }
    units = {
        role: columns.unit(role, name) for role, name in roles.items() if role in MEASURED and units_for(role)
    }
    if "depth" in roles:
        units["depth"] = columns.corrections.units.get("depth") or length_unit(
            table.described(roles["depth"])
        )
    rows = table.head(_SHOWN_ROWS, table.frame).to_numpy(object)
    return {
        "kind": "stations",
        "columns": list(table.frame),
        "rows": [["" if pd.isna(cell) else cell_text(cell) for cell in row] for row in rows],
        "roles": roles,
        "role_units": units,
        "unit_choices": {role: units_for(role) for role in ROLES},
    }
