# The libFuzzer targets; scripts/lib/fuzz.sh has the compiler and the flags that they need.
FUZZERS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(BUILD)/libxperf.a $(BUILD)/link-flags
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) $(XP_LIBS) $(LDLIBS) -o $@

# The dump of -D is the program's, of which no more is built.
$(BUILD)/fuzz/recording: $(patsubst %,$(BUILD)/obj/src/output/%.o,raw_dump raw_sample records json escape)
