# `make` builds for a GPU, and `make SIMULATOR=1` for the simulator.
ROCM_PATH ?= /opt/rocm

ifdef SIMULATOR
HIP := $(shell pkg-config --cflags --libs wavetile-sim)
else
HIP := -D__HIP_PLATFORM_AMD__ -isystem $(ROCM_PATH)/include -L$(ROCM_PATH)/lib -lamdhip64 \
       -Wl,-rpath,$(ROCM_PATH)/lib
endif

jit: jit.c
	$(CC) $(CFLAGS) $< -o $@ $(HIP) $(shell pkg-config --cflags --libs wavetile) \
	    -Wl,-rpath,$(shell pkg-config --variable=libdir wavetile)
