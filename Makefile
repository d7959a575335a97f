# QGIS_ENV names a conda environment that has QGIS. Without it, an installed QGIS is used, or one is made in .qgis.
QGIS_VERSION ?= 3.44
export QGIS_ENV QGIS_VERSION
PYTHON := .venv/bin/python
# Many containers set this. uv writes no bytecode, so every process would compile its packages again.
unexport PYTHONDONTWRITEBYTECODE

# micromamba stops, and others complain, without a home to write in.
ifneq ($(shell test -w "$$HOME" && echo writable),writable)
override HOME := $(shell mkdir -p .cache/home && cd .cache/home && pwd)
export HOME
endif

# The installer fetches uv. With a cache that lasts, a second environment takes seconds.
UV := .venv-tools/$(shell sed s/==/-/ resources/requirements/installer.txt)/uv
export UV_CACHE_DIR ?= $(HOME)/.cache/uv
export UV_SYSTEM_CERTS := 1
INSTALL := tools/with-qgis python -I plugin/runtime/launch.py install .venv
ADD := $(UV) pip install --quiet --python .venv

.PHONY: lock release setup qgis demo test test-leading test-following test-engine test-desktop test-portable test-intel-pins test-weka lint bench zip models pictures processing-models reference

setup: qgis .venv/ready

qgis:
	@tools/with-qgis --prepare

.venv/ready: resources/requirements/lock.txt pyproject.toml | qgis
	$(INSTALL)
	$(ADD) --no-deps pip --editable .
	@touch $@

# Tests, benchmarks and models need the training extra too. QGIS's Python borrows pytest and psutil.
.venv/developer: .venv/ready tools/requirements.txt
	$(INSTALL) --train
	$(ADD) -r tools/requirements.txt
	$(ADD) --upgrade --target .venv/for-qgis pytest psutil
	@touch $@

demo: setup
	$(PYTHON) tools/desktop.py --no-window tools/demo.py demo "$$INPUT"

# Side by side, as each mostly keeps one core busy. The desktop's end first, and some of the engine's follow them.
# No core is left for OpenBLAS's threads, which spin while they wait.
FOLLOWING := $(patsubst %,tests/engine/test_%.py,packaging released released_docs check_sources track_record)
test: export OPENBLAS_NUM_THREADS := 1
test: .venv/developer
	$(MAKE) -j2 $(if $(filter output-sync,$(.FEATURES)),-O) test-leading test-desktop test-following test-portable

test-leading: .venv/developer
	.venv/bin/pytest tests/engine $(addprefix --ignore=,$(FOLLOWING)) $(ARGS)

test-following: .venv/developer
	.venv/bin/pytest $(FOLLOWING) $(ARGS)

test-engine: .venv/developer
	.venv/bin/pytest tests/engine $(ARGS)

test-desktop: .venv/developer
	$(PYTHON) tools/desktop.py tests/desktop/run.py $(ARGS)

# The QGIS half on the oldest Python and the newest Qt that a QGIS has. The libraries are those that Qt's wheel lacks.
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
QT_NEEDS := libgl libegl libglib fontconfig font-ttf-dejavu-sans-mono dbus libxkbcommon libbrotlidec krb5
.py39/ready: | .venv/developer
	rm -rf .py39
	$(if $(CONDA),$(CONDA) create --yes --quiet --prefix ./.py39 --override-channels --channel conda-forge python=3.9 pip $(QT_NEEDS),$(UV) venv --seed --python 3.9 .py39)
	.py39/bin/python -m pip install --quiet --only-binary :all: "PyQt6>=6.7" pytest
	@touch $@

test-portable: .py39/ready
	LD_LIBRARY_PATH="$(CURDIR)/.py39/lib" .py39/bin/python -m pytest tests/portable $(ARGS)

# Intel Macs are held to an older numba and onnxruntime. This runs those versions here, without the training extra.
INTEL_PINS := from soilcast.plugin.runtime import computer, lock; print(*lock.pins("engine", computer.TARGETS[-1]))
test-intel-pins: .venv/developer
	$(UV) venv --clear --python .venv .cache/intel
	$(UV) pip install --quiet --python .cache/intel pytest hypothesis omfiles openpyxl $$($(PYTHON) -c '$(INTEL_PINS)') --editable .
	NUMBA_CACHE_DIR=.cache/intel/kernels .cache/intel/bin/pytest -k "not train and not fine and not compare" $(addprefix tests/engine/test_,released.py today.py layouts.py decompose.py prepare.py) $(ARGS)

# Needs Java and Weka, which conda-forge lacks. WEKA names the jar where it is not Debian's.
test-weka: .venv/developer
	.venv/bin/pytest tests/engine/against_weka.py $(ARGS)

# mypy needs the package under its real name, whatever the checkout is called.
lint: .venv/developer
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/flake8 --select QGS1,QGS4 --extend-ignore QGS105 --exclude engine __init__.py plugin ui
	.venv/bin/vermin --target=3.9- --violations --no-tips *.py ui plugin/*.py $(addprefix plugin/,algorithms common jobs layers runtime)
	@mkdir -p .venv/typed && ln -sfn ../.. .venv/typed/soilcast
	cd .venv/typed && ../bin/lint-imports --config ../../pyproject.toml --no-cache
	cd .venv/typed && ../bin/mypy --config-file ../../pyproject.toml -p soilcast.plugin -p soilcast.ui
	cd .venv/typed && ../bin/mypy --config-file ../../pyproject.toml ../../tools/*.py ../../benchmarks/*.py

bench: .venv/developer
	$(PYTHON) benchmarks/run.py $(ONLY)

models: .venv/developer
	$(PYTHON) tools/build_models.py $(ONLY)

pictures: setup
	$(PYTHON) tools/desktop.py tools/pictures.py

processing-models: setup
	$(PYTHON) tools/desktop.py tools/build_processing_models.py

reference: setup
	$(PYTHON) tools/build_reference.py

lock: .venv/developer
	$(PYTHON) tools/build_lock.py

release: .venv/developer
	$(PYTHON) tools/release.py dist

zip:
	$(or $(shell command -v python3),tools/with-qgis python) tools/build_zip.py dist/soilcast.zip
