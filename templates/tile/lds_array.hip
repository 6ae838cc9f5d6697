// One array, so that the compiler adds no waits of its own for loads that go straight to it.
WT_SHARED char lds[LDS_BYTES];
