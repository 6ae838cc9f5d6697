// One array, so that the compiler adds no waits of its own for loads that go straight to it.
WT_SHARED_BYTES(lds, LDS_BYTES);
