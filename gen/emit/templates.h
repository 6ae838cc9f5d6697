// The files of templates/, embedded at build time.
#ifndef WT_GEN_EMIT_TEMPLATES_H
#define WT_GEN_EMIT_TEMPLATES_H

enum { WT_MAX_TEMPLATES = 256 };

typedef struct {
    const char *name; // as in "tile/feed.hip"
    const char *text;
} wt_template;

extern const wt_template wt_templates[];
extern const int wt_template_count;

#endif
