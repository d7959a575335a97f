"""`python tests/loopback_meteo [RUN] [DELAY]`: the mock in a process of its own.

It prints its variables as a line of JSON, then obeys lines such as `advance`, `advance 6`, `fail 503`,
`fail stall`, `fail cut 3 chunk_`, `hide ecmwf_ifs`, `set delay 0.15`, `clear`, `mend` and `stop`. Each is
answered with a line of JSON: the newest run, and the requests and bytes since `clear`.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from loopback_meteo import Meteo  # noqa: E402


def _value(word):
    with suppress(ValueError):
        return json.loads(word)
    return word


with Meteo(*map(_value, sys.argv[1:])) as server:
    print(json.dumps(server.env), flush=True)
    own = {
        "set": lambda *pair: setattr(server, *pair),
        "clear": server.requests.clear,
        "stop": list,
        "count": list,
    }
    for line in sys.stdin:
        command, *words = line.split()
        (own.get(command) or getattr(server, command))(*map(_value, words))
        sent = sum(request.sent for request in server.requests)
        print(
            json.dumps({"run": str(server.run), "requests": len(server.requests), "bytes": sent}), flush=True
        )
        if command == "stop":
            break
