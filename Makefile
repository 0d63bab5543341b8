# make         builds ./reachflow, or names the packages that are missing
# make demo    installs what is missing, builds, then verifies and draws an example
# make test    installs what is missing, builds, and runs the tests
# make lint    checks the format and the layers, and runs clang-tidy and shellcheck
# make format  formats the code
# make fuzz    builds build/fuzz/fuzzer, which takes libFuzzer's arguments
# make install, make deb: see packaging/install.mk

BUILD ?= build
# The parameter makes GCC collect its garbage less often, and does not affect the generated code.
CXXFLAGS ?= -O3 --param=ggc-min-heapsize=524288
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow $(if $(WERROR),-Werror)
# The error bounds assume that each operation is rounded as it is written.
ARITHMETIC := -ffp-contract=off -fno-fast-math -fno-math-errno
LANGUAGE := -std=c++23 -pthread -I. -isystem $(BUILD) -isystem /usr/include/eigen3
# Without this, clang may take the standard library of an older GCC.
CLANG_TOOLCHAIN = --gcc-install-dir=$(dir $(shell g++ -print-libgcc-file-name))
COMPILE = $(CXX) $(LANGUAGE) $(CPPFLAGS) $(CXXFLAGS) $(ARITHMETIC) -MMD -MP
# The C++ runtime of Debian 12 is older than the one that GCC 16 needs.
RUNTIME := -static-libstdc++ -static-libgcc
LINK = $(CXX) $(CXXFLAGS) $(LDFLAGS) $(RUNTIME) -Wl,-z,now -o $@ $^
LIBRARIES := -lglpk -lgsl -lgslcblas -lmpfr -lgmpxx -lgmp -lfmt -lppl -lexpat -pthread
TEST_LIBRARIES := -lgmock -lgtest_main -lgtest

ENGINE_SOURCES := $(sort $(shell find core parser writers -name "*.cpp"))
CLI_SOURCES := $(wildcard cli/*.cpp)
TEST_SOURCES := $(sort $(shell find tests -name "*.cpp"))
SOURCES := $(ENGINE_SOURCES) $(CLI_SOURCES) $(TEST_SOURCES) $(wildcard benchmarks/*.cpp examples/*.cpp fuzz/*.cpp)
HEADERS := $(sort $(shell find core parser writers cli tests -name "*.h"))
GENERATED := $(BUILD)/parser/grammar.cpp $(BUILD)/parser/scanner.cpp

# A unity build: the directories of one group form one translation unit, so library templates are
# parsed and instantiated once. File-local names must therefore be unique within a group. Any other
# directory is a unit of its own. A group lists lower layers first, and its heuristics/ directories
# come last, so that no code can use a declaration that it is not allowed to include.
GROUPS := \
  core/support+core/numeric+core/taylor \
  core/model+core/model/transforms+core/simulate \
  core/sets+core/flow+core/flow/taylor+core/flow/linear \
  core/hybrid+core/counterexample \
  core/polyhedra+core/certificate+core/invariant \
  core/verify/checkers+core/falsify+core/verify/vacuity+core/verify/strategies+core/verify \
  parser+parser/saved \
  writers+writers/plot \
  tests/support+tests/numeric+tests/taylor+tests/model+tests/flow \
  tests/hybrid+tests/polyhedra+tests/certificate+tests/invariant+tests/regrid+tests/verify \
  tests/parser+tests/parser/saved+tests/writers \
  tests/cli+tests/scripts
# These files configure a library by macros, or are large enough to be units of their own.
STANDALONE := cli/options.cpp core/flow/taylor/multiprecision_flowpipe.cpp \
  core/numeric/polyhedron.cpp core/taylor/kernels.cpp

# The directories in the unit of directory $1. The first one gives the unit its name.
get_group = $(subst +, ,$(or $(strip $(foreach group,$(GROUPS),$(if $(findstring +$1+,+$(group)+),$(group)))),$1))
get_unit_sources = $(filter-out $(STANDALONE),$(foreach suffix,/*.cpp /heuristics/*.cpp, \
  $(wildcard $(addsuffix $(suffix),$(call get_group,$1)))))
get_directories = $(patsubst %/heuristics,%,$(patsubst %/,%,$(sort $(dir $1))))
get_units = $(sort $(foreach directory,$(call get_directories,$(filter-out $(STANDALONE),$1)), \
  $(BUILD)/$(firstword $(call get_group,$(directory)))/unity.cpp)) $(filter $(STANDALONE),$1)
get_objects = $(patsubst %.cpp,$(BUILD)/%.o,$(patsubst $(BUILD)/%,%,$(call get_units,$1)))
UNITS := $(call get_units,$(SOURCES))

# Lower optimization shortens the build. The first units have no loops over doubles to vectorize, and
# the second spend their time in calls to other units, PPL and GMP.
O2_OBJECTS := $(addprefix $(BUILD)/,parser/unity.o writers/%.o \
  core/flow/taylor/multiprecision_%.o)
O1_OBJECTS := $(addprefix $(BUILD)/,core/polyhedra/%.o core/verify/%.o parser/spaceex/%.o \
  cli/%.o tests/%.o)
# The linker keeps the first copy of each inline function, so the most optimized objects come first.
OBJECTS := $(call get_objects,$(ENGINE_SOURCES)) $(GENERATED:.cpp=.o)
ENGINE := $(filter-out $(O2_OBJECTS) $(O1_OBJECTS),$(OBJECTS)) \
  $(filter $(O2_OBJECTS),$(OBJECTS)) $(filter $(O1_OBJECTS),$(OBJECTS))

JOBS ?= $(shell nproc)
TEST_SHARDS := $(addprefix test-shard-,$(shell seq 0 $$(($(JOBS) - 1))))

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(JOBS)
endif
MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all demo test lint tidy format fuzz clean FORCE test-hints $(TEST_SHARDS)

all: reachflow

# Polyhedra spend half their time in the default allocator.
reachflow: $(ENGINE) $(call get_objects,$(CLI_SOURCES))
	@echo "  LINK $@"
	@$(LINK) -lmimalloc $(LIBRARIES)

# run_hint_tests has random hints in place of the heuristics of core/hybrid.
HYBRID := $(call get_objects,core/hybrid/explore.cpp)
RANDOM_HINTS := $(BUILD)/tests/hybrid/random_hints/unity.o
$(BUILD)/run_tests: $(ENGINE) $(filter-out $(RANDOM_HINTS),$(call get_objects,$(TEST_SOURCES)))
$(BUILD)/run_hint_tests: $(filter-out $(HYBRID),$(ENGINE)) $(BUILD)/hybrid_without_heuristics.o \
  $(BUILD)/tests/support/unity.o $(RANDOM_HINTS)
$(BUILD)/run_tests $(BUILD)/run_hint_tests:
	@echo "  LINK $@"
	@$(LINK) $(TEST_LIBRARIES) $(LIBRARIES)

$(BUILD)/hybrid_without_heuristics.o: $(HYBRID)
	@echo "  CXX $(notdir $@)"
	@grep -v core/hybrid/heuristics/ $(HYBRID:.o=.cpp) >$(@:.o=.cpp)
	@$(COMPILE) -O1 -c -o $@ $(@:.o=.cpp)

$(BUILD)/time_kernels: $(BUILD)/benchmarks/unity.o $(ENGINE)
	@echo "  LINK $@"
	@$(LINK) $(LIBRARIES)

$(BUILD)/fuzzer: $(BUILD)/fuzz/unity.o $(ENGINE)
	@echo "  LINK $@"
	@$(LINK) -fsanitize=fuzzer $(LIBRARIES)

# It is rewritten only when a file joins or leaves the unit.
$(filter $(BUILD)/%,$(UNITS)): $(BUILD)/%/unity.cpp: FORCE
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(call get_unit_sources,$*) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/%/unity.o: $(BUILD)/%/unity.cpp | $(GENERATED)
	@echo "  CXX $(call get_group,$*)"
	@$(COMPILE) $(WARNINGS) -c -o $@ $<

$(STANDALONE:%.cpp=$(BUILD)/%.o): $(BUILD)/%.o: %.cpp | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(COMPILE) $(WARNINGS) -c -o $@ $<

$(BUILD)/benchmarks/%.o: override CXXFLAGS += -fno-tree-vectorize
$(O2_OBJECTS): override CXXFLAGS := $(CXXFLAGS:-O3=-O2)
$(O1_OBJECTS): override CXXFLAGS := $(CXXFLAGS:-O3=-O1)
$(BUILD)/parser/unity.o: $(GENERATED)

$(GENERATED:.cpp=.o): %.o: %.cpp $(GENERATED)
	@echo "  CXX $<"
	@$(COMPILE) -c -o $@ $<

$(BUILD)/parser/grammar.cpp: parser/grammar.y | $(BUILD)/packages-found
	bison -Wall -Werror --header=$(@:.cpp=.h) -o $@ $<

$(BUILD)/parser/scanner.cpp: parser/scanner.l | $(BUILD)/packages-found
	flex --header-file=$(@:.cpp=.h) -o $@ $<

$(BUILD)/packages-found: scripts/packages
	@CXX='$(CXX)' scripts/packages check build
	@mkdir -p $(BUILD)/parser && touch $@

demo:
	@scripts/packages install build draw
	@$(MAKE) reachflow
	@mkdir -p images
	./reachflow models/neuron.model --image images/neuron.png

test:
	@scripts/packages install build draw batch deb test
	@$(MAKE) reachflow $(BUILD)/libreachflow.a $(BUILD)/run_tests $(BUILD)/run_hint_tests
	@$(MAKE) --keep-going --output-sync $(TEST_SHARDS) test-hints

test-hints:
	$(BUILD)/run_hint_tests --gtest_brief=1 --gtest_filter='RandomHints.*'

$(TEST_SHARDS): test-shard-%:
	GTEST_TOTAL_SHARDS=$(JOBS) GTEST_SHARD_INDEX=$* $(BUILD)/run_tests --gtest_brief=1

lint:
	@scripts/packages install build test lint
	@clang-format-22 --dry-run --Werror $(SOURCES) $(HEADERS)
	scripts/check-layers
	shellcheck .ci/run $(wildcard scripts/*) packaging/reachflow.bash
	@$(MAKE) tidy

tidy: $(UNITS:%=$(BUILD)/tidy/%.ok)

$(BUILD)/tidy/%.ok: % $(SOURCES) $(HEADERS) .clang-tidy | $(GENERATED)
	@echo "  TIDY $<"
	@clang-tidy-22 --quiet --config-file=.clang-tidy $< -- $(LANGUAGE) $(CLANG_TOOLCHAIN)
	@mkdir -p $(@D) && touch $@

format:
	@clang-format-22 -i $(SOURCES) $(HEADERS)

fuzz:
	@scripts/packages install build fuzz
	@$(MAKE) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CXX='clang++-22 $(CLANG_TOOLCHAIN)' WARNINGS= \
	  CXXFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'

clean:
	rm -rf $(BUILD) reachflow

include packaging/install.mk
-include $(patsubst %.o,%.d,$(call get_objects,$(SOURCES))) $(GENERATED:.cpp=.d)
