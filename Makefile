# Every target sets up what it needs: Debian packages, the virtual environment and the build.

SHELL := bash
.SHELLFLAGS := -o pipefail -c
PYTHON ?= python3
BUILD := build/dev
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto
CXX_FILES = $(filter-out tests/data/%,$(shell find src include tests examples -name '*.cpp' -o -name '*.h')) \
            benchmarks/gpu/kernels.cu benchmarks/gpu_code/twins.h $(wildcard benchmarks/gpu_code/*/*.cu)
# These are built outside our own CMake project, and some include headers that we generate.
OUTSIDE := examples/% tests/library/% tests/fuzz/%
TIDY := xargs -r -P $$(nproc) -I{} clang-tidy-22 --quiet {}

.PHONY: demo test test-cpp test-gpus test-cpus test-packages sanitize bench bench-field lint site reference format wheel check-wheel build clean

demo: build
	$(BIN)/python examples/demo.py

test: test-cpp .venv/has-test
	$(PYTEST)
	scripts/emulate sm_90 $(PYTEST) --gpu-only
	scripts/emulate gfx942 $(PYTEST) --gpu-only --part=1/16
	scripts/emulate gfx90a $(PYTEST) --gpu-only --part=2/16
	scripts/emulate gfx1100 $(PYTEST) --gpu-only --part=3/16

test-cpp: build
	cmake --build $(BUILD) --target warpsmith_tests -j $$(nproc)
	$(BUILD)/warpsmith_tests --gtest_brief=1

# Every test that uses a GPU, on each of four interpreted ones.
test-gpus: build .venv/has-test
	for target in sm_90 gfx942 gfx90a gfx1100; do scripts/emulate $$target $(PYTEST) --gpu-only || exit; done

# Under qemu: aarch64, and an x86-64 CPU without AVX, which NumPy's OpenBLAS mistakes for another.
CPU_TESTS := $(patsubst %,tests/python/test_%.py,random_kernels atomics warps protocols math half_floats processors)
test-cpus: export WARPSMITH_TEST_SEEDS ?= 0:300
test-cpus: build .venv/has-test
	scripts/check-arm -q -n auto $(CPU_TESTS)
	OPENBLAS_CORETYPE=Nehalem qemu-x86_64 -cpu Nehalem $(BIN)/python -m pytest -q $(CPU_TESTS)

# Outside packages, each in a process of its own.
test-packages: build .venv/has-test build/packages/installed
	for file in tests/packages/test_*.py; do PYTHONPATH=build/packages $(BIN)/pytest -q --warpsmith $$file || exit; done

build/packages/installed: tests/packages/requirements.txt .venv/created
	rm -rf build/packages
	$(BIN)/pip install -q --no-deps --target build/packages -r $<
	@touch $@

# The C++ tests under ASan and UBSan, and the runtime's under TSan.
sanitize:
	scripts/install-system-packages build
	cmake -B build/address -G Ninja -DWARPSMITH_TESTS=ON -DWARPSMITH_SANITIZE=address,undefined
	cmake --build build/address --target warpsmith_tests -j $$(nproc)
	scripts/without-aslr build/address/warpsmith_tests --gtest_brief=1
	cmake -B build/thread -G Ninja -DWARPSMITH_TESTS=ON -DWARPSMITH_SANITIZE=thread
	cmake --build build/thread --target runtime_tests -j $$(nproc)
	scripts/without-aslr build/thread/runtime_tests --gtest_brief=1

# As in: make bench ARGS="matmul --repeat 21"
bench: build .venv/has-bench
	scripts/install-system-packages bench
	cd benchmarks && ../$(BIN)/python -m workloads $(ARGS)

# Beside C++, and ISPC if it is on the PATH. As in: make bench-field ARGS="--threads 1"
bench-field: build
	cd benchmarks/field && for cases in cases held_out; do ../../$(BIN)/python bench.py $$cases $(ARGS) || exit; done

lint: build .venv/has-lint
	scripts/install-system-packages lint
	$(BIN)/python scripts/generate_reference.py --check
	$(BIN)/python scripts/check_layers.py
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@clang-format-22 --dry-run --Werror $(CXX_FILES)
	@printf '%s\n' $(filter-out $(OUTSIDE),$(filter %.cpp,$(CXX_FILES))) | $(TIDY) -p $(BUILD)
	$(BIN)/python -m warpsmith compile examples/cpp/kernels.py -o build/generated
	$(BIN)/python -m warpsmith compile tests/library/samples.py -o build/generated
	@printf '%s\n' $(filter $(OUTSIDE),$(filter %.cpp,$(CXX_FILES))) | \
	  $(TIDY) -- -std=c++20 -Isrc -Iinclude -isystem build/generated

# It leaves a copy in build/site.
site: .venv/has-site
	$(BIN)/python scripts/build_site.py
	$(BIN)/mkdocs build --strict
	$(BIN)/mkdocs serve

reference: build
	$(BIN)/python scripts/generate_reference.py

format: .venv/has-lint
	scripts/install-system-packages lint
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	@clang-format-22 -i $(CXX_FILES)

# With PYTHON at 3.12 or later, the wheel serves every Python from 3.12 on.
wheel:
	scripts/build-wheel $(PYTHON)

# It packs the development build, to save compiling everything again.
check-wheel: build
	rm -rf build/wheel-check
	$(BIN)/pip wheel -q --no-deps --no-build-isolation -w build/wheel-check -C build-dir=$(BUILD) .
	scripts/check-wheel $(PYTHON) build/wheel-check/*.whl

build: .venv/has-build
	scripts/install-system-packages build
	@echo "Building. The first time, this takes a few minutes."
	@$(BIN)/pip install -v --no-build-isolation -e . -C build-dir=$(BUILD) -C cmake.define.WARPSMITH_TESTS=ON 2>&1 | \
	  scripts/show-progress

clean:
	rm -rf .venv build dist

.venv/created:
	scripts/install-system-packages build
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q 'pip>=25.1'
	@touch $@

.venv/has-%: pyproject.toml .venv/created
	$(BIN)/pip install -q --group $*
	@touch $@
