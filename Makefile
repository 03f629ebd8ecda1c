# Shortcuts over CMake's presets. CMAKE_FLAGS go to the configure step, as in CMAKE_FLAGS=-DTEXSPAN_CUDA=OFF.
PRESET ?= release
VOLUME ?= /usr/share/mricron/templates/ch2.nii.gz
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Through the environment, a file name stays text whatever it holds.
export TEXSPAN_DEMO_VOLUME := $(value VOLUME)
export TEXSPAN_PREFIX := $(value PREFIX)

# `make test PART=io` builds and runs one folder of tests/. A PART in the environment must not narrow `make test`.
PART :=
BUILD := build$(if $(filter-out release,$(PRESET)),/$(PRESET))
PARTS := $(patsubst tests/%/CMakeLists.txt,%,$(wildcard tests/*/CMakeLists.txt))
ifneq ($(PART),$(firstword $(filter $(PARTS),$(PART))))
$(error PART is one of: $(sort $(PARTS)))
endif

.PHONY: command configure test-packages parts install package wheel docs demo test bench clean
.NOTPARALLEL:

command: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target texspan_cli

configure:
	@scripts/setup.sh build
	cmake --preset $(PRESET) $(WITH_PYTHON) $(CMAKE_FLAGS)

# The Python package is built against the tests' Python, which no sanitizer's runtime is linked into.
test bench: WITH_PYTHON = $(if $(filter release,$(PRESET)),-DTEXSPAN_PYTHON=ON)

test-packages:
	@scripts/setup.sh test

parts: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target texspan_parts

install: parts
	cmake --install build --prefix "$$TEXSPAN_PREFIX"

package:
	@scripts/setup.sh package
	cmake --preset package $(CMAKE_FLAGS)
	cmake --build --preset package --parallel $(JOBS) --target texspan_parts
	cpack --config build/package/CPackConfig.cmake -B "$$PWD/build/packages"

wheel:
	@scripts/setup.sh wheel
	@scripts/wheel.sh

docs:
	@scripts/setup.sh docs
	mkdir -p build/docs
	TEXSPAN_DOCS=build/docs doxygen docs/Doxyfile

demo: command
	@scripts/demo.sh build "$$TEXSPAN_DEMO_VOLUME"

test: test-packages configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) $(if $(PART),--target tests/$(PART)/all texspan_for_$(PART))
	ctest $(if $(PART),--test-dir $(BUILD)/tests/$(PART) --output-on-failure,--preset $(PRESET)) --parallel $(JOBS)

bench: test-packages configure
	cmake --build --preset $(PRESET) --parallel $(JOBS)
	build/venv/bin/python bench/compare.py --json build/bench.json

clean:
	rm -rf build
