// The sections of the page, and what they share.
#ifndef WT_TOOLS_PAGE_PARTS_H
#define WT_TOOLS_PAGE_PARTS_H

#include "tools/page/page.h"

// Where a figure comes from. Each caption has one.
#define PAGE_COUNTED "<span class=\"source counted\">counted</span>"
#define PAGE_SIMULATED "<span class=\"source simulated\">simulated</span>"

extern const char page_style[];

// Every string that is not the page's own goes through this, as content or in a quoted attribute.
void page_text(FILE *out, const char *text);

// Opens a figure and its caption, which names a tensor.
void page_open_figure(FILE *out, const char *class, const wt_parameter *tensor);

void page_lanes(FILE *out, const page_facts *facts);
void page_banks(FILE *out, const page_facts *facts);
void page_timeline(FILE *out, const page_facts *facts);
void page_roofline(FILE *out, const page_facts *facts);

#endif
