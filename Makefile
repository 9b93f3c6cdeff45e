# Each target installs what it lacks. The build itself is plain CMake: see docs/cpp.md.

BUILD_PACKAGES := g++ cmake ninja-build python3 python3-pip libhwy-dev libeigen3-dev libcli11-dev \
                  nlohmann-json3-dev libfmt-dev libcsv-dev libutf8proc-dev opencl-c-headers
TEST_PACKAGES := ccache git procps libgtest-dev python3-dev python3-venv chromium libopenmpi-dev openmpi-bin \
                 pocl-opencl-icd oclgrind
TEST_ENV := .venvs/test
BENCH_ENV := .venvs/bench
CXX_FILES = $(shell find src tests python bench fuzz -name '*.cc' -o -name '*.h' -o -name '*.cl')
FUZZ_SECONDS := 600
DEVICE := gpu
PYTHON := python3
PYTEST = $(TEST_ENV)/bin/pytest --quiet --numprocesses 2 --dist worksteal -rs

.PHONY: run build check test test-clang test-arm lint quick-lint reference pictures format bench bench-quick bench-gpu wheel test-wheel sanitize fuzz clean full-build test-build

run: build
	build/qnag train

build:
	@tools/install-packages $(BUILD_PACKAGES)
	@test -f build/build.ninja || cmake --preset release
	cmake --build build --target qnag_command

.venvs/%/installed: tools/%-requirements.txt
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@echo "Installing $< from PyPI into $(@D)"
	/usr/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	@touch $@

# With the tests, the benchmark driver and the Python package. The frameworks download while it compiles.
full-build: .venvs/build/installed
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	cmake --preset release -DQNAG_TESTS=ON -DQNAG_BENCH=ON -DQNAG_PYTHON=ON -DPython_EXECUTABLE=$(abspath .venvs/build/bin/python)
	cmake --build build

# The packages come first, since two apt-get at once would fail.
test-build: .venvs/build/installed
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(MAKE) --no-print-directory --jobs 2 full-build $(TEST_ENV)/installed

# For each change: it leaves out the tests that are labelled slow, and clang-tidy.
check: test-build
	ctest --test-dir build --output-on-failure --label-exclude slow --parallel 2
	$(PYTEST) -m 'not slow'
	$(MAKE) --no-print-directory quick-lint

test: test-build
	ctest --test-dir build --output-on-failure --parallel 2
	$(PYTEST)
	$(MAKE) --no-print-directory lint

test-clang:
	@tools/install-packages $(BUILD_PACKAGES) googletest libfast-float-dev clang-19 libc++-19-dev libc++abi-19-dev
	cmake --preset clang
	cmake --build build-clang
	QNAG_TEST_DEVICE=none build-clang/tests/qnag_tests --gtest_brief=1 --gtest_filter='-Gpu*'

build-aarch64/libraries:
	tools/fetch-arm64-libraries $@

test-arm: | build-aarch64/libraries
	@tools/install-packages $(BUILD_PACKAGES) googletest g++-aarch64-linux-gnu qemu-user
	cmake --preset aarch64
	cmake --build build-aarch64
	QNAG_TEST_DEVICE=none qemu-aarch64 -L /usr/aarch64-linux-gnu build-aarch64/tests/qnag_tests --gtest_brief=1 --gtest_filter='-Gpu*'

lint: quick-lint
	$(TEST_ENV)/bin/python tools/tidy.py

quick-lint: $(TEST_ENV)/installed
	@$(TEST_ENV)/bin/clang-format --dry-run --Werror $(CXX_FILES)
	$(TEST_ENV)/bin/ruff format --check
	$(TEST_ENV)/bin/ruff check
	$(TEST_ENV)/bin/mypy --package qnag
	$(TEST_ENV)/bin/mypy bench tools

reference: full-build $(TEST_ENV)/installed
	PYTHONPATH=$(abspath build/python) $(TEST_ENV)/bin/python tools/reference.py docs/reference
	QNAG_WRITES_DOCS=1 build/tests/qnag_tests --gtest_brief=1 --gtest_filter='Contract*'

pictures: full-build $(TEST_ENV)/installed $(BENCH_ENV)/installed
	$(TEST_ENV)/bin/python tools/pictures.py
	$(BENCH_ENV)/bin/python bench/chart.py

format: $(TEST_ENV)/installed
	@$(TEST_ENV)/bin/clang-format -i $(CXX_FILES)
	$(TEST_ENV)/bin/ruff format

bench bench-quick: full-build $(BENCH_ENV)/installed
	@tools/install-packages time
	PYTHONPATH=$(abspath build/python) $(BENCH_ENV)/bin/python bench/run.py $(if $(filter bench-quick,$@),--quick) $(ONLY)

# It downloads nothing, so the build's libraries and libgtest-dev must be there. It draws no report either, so
# an empty file stands in for Plotly.js.
bench-gpu:
	@mkdir -p build-gpu && touch build-gpu/no-plotly.js
	cmake --preset gpu
	cmake --build build-gpu --target qnag_tests qnag_bench
	QNAG_TEST_DEVICE=$(DEVICE) build-gpu/tests/qnag_tests --gtest_brief=1 --gtest_filter='Gpu*:Methods*:Contract*'
	QNAG_BUILD=build-gpu $(PYTHON) bench/gpu.py --device $(DEVICE) $(ONLY)

wheel: .venvs/build/installed
	@tools/install-packages $(BUILD_PACKAGES) python3-dev patchelf
	rm -rf build/wheel dist
	.venvs/build/bin/pip wheel --no-deps --wheel-dir build/wheel .
	.venvs/build/bin/auditwheel repair --wheel-dir dist build/wheel/*.whl

# pip makes a partial clone, and on a shallow source Debian 12's git then forks without end.
test-wheel:
	@test "$$(git rev-parse --is-shallow-repository)" = false || \
	    { echo "make test-wheel needs a clone with its whole history; run git fetch --unshallow" >&2; exit 1; }
	$(MAKE) --no-print-directory wheel
	tools/try-install dist/*.whl
	tools/try-install git+file://$(CURDIR)

# It leaves out the tests that need MPI, and the longest training runs.
sanitize: $(TEST_ENV)/installed
	cmake --preset sanitize
	cmake --build build-sanitize
	LSAN_OPTIONS=suppressions=tests/support/leaks.supp build-sanitize/tests/qnag_tests --gtest_brief=1
	QNAG_COMMAND=$(abspath build-sanitize/qnag) $(TEST_ENV)/bin/pytest --quiet --numprocesses 2 \
	    tests/cli/test_article.py tests/cli/test_circuits.py tests/cli/test_tables.py tests/cli/test_train.py \
	    tests/cli/test_resume.py -k 'not (rank or in_its_search or fifty or digits or many_classes)'

fuzz:
	@tools/install-packages $(BUILD_PACKAGES) clang-19 libclang-rt-19-dev
	cmake --preset fuzz
	cmake --build build-fuzz --target fuzzers
	fuzz/run $(FUZZ_SECONDS)

clean:
	rm -rf build build-* dist
