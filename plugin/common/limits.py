"""Sizes past which a job is refused before it starts. docs/inputs.md lists them for users."""

MAX_FILES = 50_000
MAX_UNPACKED_BYTES = 100 * 10**9
MAX_CELLS = 30_000_000  # global ERA5-Land has 6.5 million
MAX_CELL_DAYS = 20 * 10**9
MAX_DAYS = 150 * 366
MAX_HINDCAST_VALUES = 5 * 10**9  # issue dates × leads × cells
MAX_COMPONENT_VALUES = 5 * 10**9
MAX_TRAINING_CELL_DAYS = 30_000_000
MAX_ESTIMATE_CELL_DAYS = 200_000_000
MAX_ESTIMATE_DEPTH = 200  # cm
MAX_CLIP_CELL_DAYS = 200_000_000
MAX_DOWNLOAD_CELL_DAYS = 2 * 10**9
MAX_FETCHED_CELLS = 5_000  # of 0.1°, for a forecast from today; Iowa has 1,600
MAX_FETCHED_SPAN = 50_000  # the cells of their bounding box
MAX_RECORD_CELLS = 1_000
MAX_TABLE_BYTES = 4 * 10**9
MAX_STATION_DAYS = 300_000_000
MAX_GUIDANCE_VALUES = 2 * 10**9  # runs × days × the guidance's own cells
LONGEST_RUN_DAYS = 46  # the extended range
MAX_SERIES_STEPS = 200_000
MAX_INTERPOLATED_CELLS = 4_000_000
MAX_LEADS, USUAL_LEADS = 21, 10
MAX_STEPS_AHEAD = 10  # of a carbon series
MAX_DERIVED_DEPTH = 100  # cm; no deeper sensor was at hand to check against
MIN_HISTORY_DAYS = 30
LONGEST_FORECAST_DAYS = 22  # weather models stop at 16 days, and ERA5 is 5 days late
