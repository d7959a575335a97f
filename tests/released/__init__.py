"""What SoilCast 0.1.0 gave and took, kept so that later versions do too. See README.md here."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
