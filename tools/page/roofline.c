// The kernel's rate against its FLOPs per byte, under the limits of HBM and the matrix cores.
#include <math.h>

#include "tools/page/parts.h"

enum { WIDTH = 620, HEIGHT = 340, LEFT = 64, RIGHT = 16, TOP = 12, BOTTOM = 44 };

// A logarithmic one, between powers of ten.
typedef struct {
    int low, high;
    double from, to; // in pixels
} axis;

typedef struct {
    double intensity, tflops; // of the kernel
    double peak, sustained;   // TFLOP/s at the peak clock, and at the kernel's
    double ghz, tbs;
    axis x, y;
} roofline;

static double pixel(const axis *a, double value) {
    return a->from + (a->to - a->from) * (log10(value) - a->low) / (a->high - a->low);
}

static roofline place_kernel(const page_facts *facts) {
    const wtsim_timing *timing = facts->timing;
    roofline r = {.intensity = facts->flops / facts->bytes,
                  .tflops = facts->flops / timing->us / 1e6,
                  .peak = timing->main.peak_tflops,
                  .ghz = timing->cycles / timing->us / 1000,
                  .tbs = timing->hbm_tbs};
    r.sustained = r.peak * r.ghz / timing->peak_ghz;
    double ridge = r.peak / r.tbs;
    r.x = (axis){(int)floor(log10(fmin(r.intensity / 2, ridge / 10))),
                 (int)ceil(log10(fmax(2 * r.intensity, 10 * ridge))), LEFT, WIDTH - RIGHT};
    r.y = (axis){(int)floor(log10(fmin(r.tflops / 2, r.tbs * pow(10, r.x.low)))),
                 (int)ceil(log10(1.5 * r.peak)), HEIGHT - BOTTOM, TOP};
    return r;
}

static void print_axes(FILE *out, const roofline *r) {
    for (int power = r->x.low; power <= r->x.high; power++) {
        double x = pixel(&r->x, pow(10, power));
        fprintf(out,
                "<path class=\"grid\" d=\"M%.1f %dV%d\"/>"
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\">%g</text>\n",
                x, TOP, HEIGHT - BOTTOM, x, HEIGHT - BOTTOM + 16,
                power == r->x.high ? "end" : "middle", pow(10, power));
    }
    for (int power = r->y.low; power <= r->y.high; power++) {
        double y = pixel(&r->y, pow(10, power));
        fprintf(out,
                "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
                LEFT, y, WIDTH - RIGHT, LEFT - 6, y + 4, pow(10, power));
    }
    fprintf(out,
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">FLOPs per byte of the inputs and "
            "outputs</text>\n<text transform=\"translate(12 %d) rotate(-90)\" "
            "text-anchor=\"middle\">TFLOP/s</text>\n",
            (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6, (TOP + HEIGHT - BOTTOM) / 2);
}

static void print_plot(FILE *out, const roofline *r) {
    fprintf(out, "<svg class=\"plot\" viewBox=\"0 0 %d %d\" width=\"%d\">\n", WIDTH, HEIGHT, WIDTH);
    print_axes(out, r);
    double least = pow(10, r->x.low), top = pixel(&r->y, r->peak);
    fprintf(out,
            "<path class=\"roof\" d=\"M%d %.1fL%.1f %.1fH%d\"/>\n"
            "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">the matrix cores' peak</text>\n",
            LEFT, pixel(&r->y, r->tbs * least), pixel(&r->x, r->peak / r->tbs), top, WIDTH - RIGHT,
            WIDTH - RIGHT - 4, top - 6);
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">HBM</text>\n",
            pixel(&r->x, 3 * least) - 6, pixel(&r->y, 3 * least * r->tbs) - 6);
    if (r->sustained < 0.99 * r->peak)
        fprintf(out, "<path class=\"roof lowered\" d=\"M%.1f %.1fH%d\"/>\n",
                pixel(&r->x, r->sustained / r->tbs), pixel(&r->y, r->sustained), WIDTH - RIGHT);
    double x = pixel(&r->x, r->intensity), y = pixel(&r->y, r->tflops);
    bool fits = x < WIDTH - 90; // on the right, where the slope is not
    fprintf(out,
            "<circle class=\"mfma\" cx=\"%.1f\" cy=\"%.1f\" r=\"5\"/>"
            "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">this kernel</text>\n</svg>\n",
            x, y, x, y + 19, fits ? "start" : "end");
}

static void print_figures(FILE *out, const page_facts *facts, const roofline *r) {
    const wtsim_timing *timing = facts->timing;
    double roof = fmin(r->peak, r->tbs * r->intensity);
    fputs("<table class=\"facts\">\n", out);
    fprintf(out, "<tr><th>FLOPs per byte<td>%.4g<td>" PAGE_COUNTED "\n", r->intensity);
    fprintf(out, "<tr><th>time<td>%.1f &micro;s<td>" PAGE_SIMULATED "\n", timing->us);
    fprintf(out, "<tr><th>rate<td>%.4g TFLOP/s, %.0f%% of the roof<td>" PAGE_SIMULATED "\n",
            r->tflops, 100 * r->tflops / roof);
    fprintf(out, "<tr><th>bound<td>%s<td>" PAGE_SIMULATED "\n", timing->main.bound);
    fprintf(out, "<tr><th>HBM's roof<td>%.3g TB/s<td>" PAGE_SIMULATED "\n", r->tbs);
    fprintf(out, "<tr><th>peak<td>%.0f TFLOP/s at %.2f GHz<td>" PAGE_COUNTED "\n", r->peak,
            timing->peak_ghz);
    if (r->sustained < 0.99 * r->peak)
        fprintf(out,
                "<tr><th>at the power limit (dashed)<td>%.0f TFLOP/s at %.2f GHz<td>" PAGE_SIMULATED
                "\n",
                r->sustained, r->ghz);
    fputs("</table>\n", out);
}

void page_roofline(FILE *out, const page_facts *facts) {
    const wtsim_timing *timing = facts->timing;
    if (!timing || timing->mfma_flops == 0 || facts->flops == 0 || facts->bytes == 0) {
        fprintf(out, "<p>%s</p>\n",
                timing ? "Nothing is multiplied at these sizes."
                       : "The simulator could not time this kernel.");
        return;
    }
    roofline r = place_kernel(facts);
    fputs("<figure><figcaption>" PAGE_SIMULATED " Useful FLOPs over the time of all launches, with "
          "cold caches. ",
          out);
    if (timing->median_error > 0)
        fprintf(out, "The model's median error here is %.0f%%.", 100 * timing->median_error);
    else
        fputs("The model has no calibration for this device.", out);
    fputs("</figcaption>\n<div class=\"beside\">\n", out);
    print_plot(out, &r);
    print_figures(out, facts, &r);
    fputs("</div></figure>\n", out);
}
