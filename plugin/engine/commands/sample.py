"""`soilcast sample`"""

import argparse

from ..core.progress import Log
from ..read.sample import write_sample
from ..write.output import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no options of its own."""


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    output.record["sample"] = write_sample(output.folder).name
