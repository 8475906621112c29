/* backup.c - The inner loops of the relaxation over steps. */
#include "plan/arms/backup.h"

/* Probabilities below this are dropped on the way forward, which only steers the prices. */
#define NEGLIGIBLE 1e-14

posi_arm_layer posi_arm_layer_at(const posi_arm_graph *graph, int32_t phase, int32_t step)
{
    const posi_arm_options *from = posi_arm_graph_in(graph, phase);
    if (step >= graph->nlayers)
        return (posi_arm_layer){from, graph->nnodes, graph->nnodes, from->nvertices};
    const int32_t *layer = graph->layers + (size_t)step * (graph->table->nversions + 1);
    return (posi_arm_layer){from, layer[0], graph->nnodes,
                            graph->nnodes + layer[1 + (from - graph->versions)]};
}

__attribute__((always_inline)) static inline void
back_up_vertices(const posi_arm_options *from, int32_t width, int32_t first, int32_t end,
                 const double *weights, double smoothing, const double *ahead, double *out,
                 float *shares)
{
    int32_t option = from->first[first];
    const posi_arm_link *link = from->links + from->options[option].first;
    for (int32_t v = first; v < end; v++) {
        double best = 0, share = 1;
        for (int32_t own = option, last = from->first[v + 1]; option < last; option++) {
            double worth = posi_dot(weights, from->amounts + (size_t)option * width, width);
            for (const posi_arm_link *stop = from->links + from->options[option + 1].first;
                 link < stop; link++)
                worth += link->prob * ahead[link->to];
            best = option == own ? worth : posi_smooth_max(best, worth, smoothing, &share);
            if (shares)
                shares[option] = (float)share;
        }
        out[v] = best;
    }
}

void posi_arm_back_up(posi_arm_layer layer, const double *weights, double smoothing, double *ahead,
                      double *now, float *shares)
{
    for (int nodes = 0; nodes < 2; nodes++) {
        int32_t first = nodes ? 0 : layer.first_spot, end = nodes ? layer.nnodes : layer.end_spot;
        double *out = nodes ? now : ahead;
        if (layer.from->width == 2) /* the usual case is worth unrolling */
            back_up_vertices(layer.from, 2, first, end, weights, smoothing, ahead, out, shares);
        else
            back_up_vertices(layer.from, layer.from->width, first, end, weights, smoothing, ahead,
                             out, shares);
    }
}

static void spread(const posi_arm_options *from, int32_t vertex, double mass, const float *shares,
                   double *ahead, double *amounts)
{
    for (int32_t option = from->first[vertex + 1] - 1; mass > NEGLIGIBLE; option--) {
        double taken = mass * shares[option];
        mass -= taken;
        if (taken == 0)
            continue;
        for (int32_t c = 0; c < from->width; c++)
            amounts[c] += taken * posi_option_amounts(from, option)[c];
        POSI_EACH_ARM_LINK (link, from, option)
            ahead[link->to] += taken * link->prob;
    }
}

void posi_arm_run_forward(posi_arm_layer layer, const float *shares, double *now, double *ahead,
                          double *amounts)
{
    for (int32_t v = 0; v < layer.nnodes; v++) {
        spread(layer.from, v, now[v], shares, ahead, amounts);
        now[v] = 0;
    }
    for (int32_t v = layer.first_spot; v < layer.end_spot; v++) {
        spread(layer.from, v, ahead[v], shares, ahead, amounts);
        ahead[v] = 0;
    }
}
