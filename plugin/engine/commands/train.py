"""`soilcast train`"""

import argparse
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...common.card import Card
from ...common.catalogue import find_model
from ...common.errors import InputError
from ...common.limits import MAX_TRAINING_CELL_DAYS
from ..core.history import Source, day_range
from ..core.progress import Log
from ..decompose.ensemble import Decomposition
from ..models.adaptive import ARCHITECTURE as ADAPTIVE
from ..models.convolutional import ARCHITECTURES
from ..models.tile import Tile
from ..products.cutter import Cutter
from ..read.shapes import Area
from ..train.extra import model_file, require_training_extra
from ..write.output import Output
from .options import SEED, Opened, add_input, day, open_input, whole

TITLES = {ADAPTIVE: "Adaptive", "conv2d": "Conv2D", "conv3d": "Conv3D", "convlstm": "ConvLSTM"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add("--architecture", choices=TITLES, default=ADAPTIVE, help="adaptive is the default model's")
    add("--from", dest="start_from", metavar="MODEL", help="fine-tune this model, keeping its design")
    add(
        "--also",
        nargs=3,
        action="append",
        default=[],
        metavar=("INPUT", "VARIABLE", "SHARE"),
        help="more data for adaptive; the first input's share is 1",
    )
    add("--name", help="of the new model and its file")
    add("--until", type=day, help="the last day that training and validation may see")
    add("--eemd", action=argparse.BooleanOptionalAction, default=True, help="past-only EEMD inputs")
    add("--days", type=whole(2, 30), default=10, help="days that go into a convolutional network")
    add("--imfs", type=whole(1, 12), default=5)
    add("--window", type=whole(32, 4096), default=128, help="days that EEMD sees")
    add("--trials", type=whole(1, 200), default=8)
    add("--width", type=whole(2, 256), help="of a layer; default: 16 channels, or 96 for adaptive")
    add(
        "--epochs",
        type=whole(1, 1000),
        default=12,
        help="at most; it stops when validation no longer improves",
    )
    add("--seed", type=SEED, default=0)
    add("--credit", help="what the training data is, for the model's card")


def _new_card(options: argparse.Namespace) -> Card:
    title = ("EEMD-" if options.eemd else "") + TITLES[options.architecture]
    card = Card(title.lower(), title, "", options.architecture)
    if options.eemd:
        card.window, card.decomposition = (
            options.window,
            asdict(Decomposition(imfs=options.imfs, trials=options.trials)),
        )
    if options.architecture == ADAPTIVE:
        card.summary = (
            "A network that reads each place's recent days, its seasons and the weather around it, and "
            "is then calibrated "
            "on that place's own history. It uses air temperature and weather guidance where it has them."
        )
        card.inputs, card.settings = (
            ["soil", "air"],
            {"imfs": options.imfs, "width": options.width or 96, "reach": 0},
        )
        return card
    inputs = "split into components by past-only EEMD" if options.eemd else "as they are"
    card.summary = (
        f"A {TITLES[options.architecture]} network on the last {options.days} days, {inputs}. "
        "It is not adapted to your data, and may not beat persistence away from its training region."
    )
    card.window = max(card.window, options.days)
    card.settings = {"days": options.days, "width": options.width or 16}
    return card


def whole_tile(source: Source, area: Area, until: np.datetime64 | None, log: Log) -> Tile:
    known = source.issue_days()[source.issue_days() <= min(source.last_day(), until or source.last_day())]
    if not len(known):
        raise InputError(f"The input has no days up to {until}. Choose a later day.")
    source.check_issue(known[-1], Log())
    days = day_range(source.first_day, known[-1])
    if len(days) * area.inside.size > MAX_TRAINING_CELL_DAYS:
        raise InputError(
            f"Training takes at most {MAX_TRAINING_CELL_DAYS:,} cell-days. Choose a smaller area."
        )
    reach = int(source.degrees is not None)
    history = source.load(days, known[-1], Cutter.window_for(source, area, 0, reach), log, air=True)
    tile = Cutter(source, history, area, 0, reach).tile(area.window)
    return replace(tile, soil=np.where(area.inside, tile.soil, np.nan))


def _more_inputs(options: argparse.Namespace, output: Output) -> list[tuple[Opened, float]]:
    more = []
    for path, variable, share in options.also:
        if not share.replace(".", "", 1).isdecimal():
            raise InputError(f"The share of {path} is {share}, not a number such as 0.5.")
        plain: dict[str, Any] = {
            "inputs": [path],
            "variable": variable,
            "stations": [],
            "column": [],
            "area": None,
            "units": None,
        }
        more.append((open_input(argparse.Namespace(**vars(options) | plain), output, Log()), float(share)))
    return more


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    require_training_extra()
    from ..train.adaptive_training import train_adaptive
    from ..train.examples import Records
    from ..train.grid_training import train_convolutional
    from ..train.loop import Schedule, training_device, use_threads

    use_threads(options.threads)
    card, start = (
        find_model(options.start_from, "forecast") if options.start_from else (_new_card(options), None)
    )
    if options.start_from and start is None:
        raise InputError(f"{card.title} has no weights to fine-tune. Choose a network.")
    inputs = [(open_input(options, output, log), 1.0), *_more_inputs(options, output)]
    if card.architecture in ARCHITECTURES and (len(inputs) > 1 or inputs[0][0].source.degrees is None):
        raise InputError(
            f"{card.title} trains on one grid. For stations or several inputs, choose the adaptive "
            "architecture."
        )
    first = whole_tile(inputs[0][0].source, inputs[0][0].area, options.until, log.part(0, 0.02))
    tiles = [
        first,
        *(whole_tile(opened.source, opened.area, first.days[-1], Log()) for opened, _ in inputs[1:]),
    ]
    quantities = [opened.source.quantity(first.days[-1]) for opened, _ in inputs]
    depths = [edge for quantity in quantities for edge in quantity.depth or ()]
    title = options.name or (f"{card.title}, fine-tuned" if start else card.title)
    training = {
        "data": options.credit or ", ".join(Path(name).name for name in options.inputs),
        "start": str(min(tile.days[0] for tile in tiles)),
        "end": str(first.days[-1]),
        "seed": options.seed,
    } | ({"fine_tuned_from": {"title": card.title, **card.training}} if start else {})
    path = output.folder / model_file(title)
    depth = [min(depths), max(depths)] if depths else None
    card = replace(
        card,
        name=path.stem,
        title=title,
        variable=" and ".join(dict.fromkeys(quantity.label.lower() for quantity in quantities)),
        depth=depth,
        training=training,
    )
    schedule = Schedule(options.epochs, options.seed, rate=5e-4 if start else 3e-3)
    if card.architecture == ADAPTIVE:
        records = [Records(tile, share) for tile, (_, share) in zip(tiles, inputs, strict=True)]
        train_adaptive(records, card, schedule, path, log.part(0.02, 1), start)
    else:
        train_convolutional(first.soil, first.days, card, schedule, path, log.part(0.02, 1), start)
    rmse, baseline = card.scores["rmse"], card.scores["persistence_rmse"]
    findings = [
        f"Validation RMSE at day {i + 1}: {rmse[i]:.2f} °C; persistence {baseline[i]:.2f} °C."
        for i in (0, 2, 4)
    ]
    output.conclude(title, findings, log)
    output.record |= {
        "model": asdict(card),
        "model_files": [path.name],
        "device": training_device().type.upper(),
    }
