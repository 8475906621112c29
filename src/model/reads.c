/* reads.c - Walk a diagram, with the chosen arm fixed or free. */
#include "model/reads.h"

int32_t posi_reads_size(const posi_reads *reads, posi_chosen_by naming)
{
    const posi_layout *layout = reads->model->layout;
    if (naming == POSI_BY_PICK)
        return posi_layout_count(layout, POSI_QUERIED) + (layout->query_min == 0);
    return reads->selector < 0 ? 0 : layout->vars[reads->selector].size;
}

posi_status posi_reads_begin(posi_reads *reads, posi_error *err)
{
    const posi_layout *layout = reads->model->layout;
    int32_t nodes = MAX(posi_forest_count(reads->model->forest),
                        layout->legality ? posi_forest_count(layout->legality->allows->forest) : 0);
    POSI_TRY(POSI_NEW(reads->vars, layout->nvars, err));
    POSI_TRY(POSI_NEW(reads->var_stamps, layout->nvars, err));
    for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++) {
        size_t size = (size_t)posi_reads_size(reads, naming) + 1;
        POSI_TRY(POSI_NEW(reads->singled[naming], size, err));
        POSI_TRY(POSI_NEW(reads->value_stamps[naming], size, err));
    }
    return POSI_NEW(reads->node_stamps, (size_t)nodes + 1, err);
}

void posi_reads_clear(posi_reads *reads)
{
    POSI_FREE(reads->vars, reads->var_stamps, reads->node_stamps);
    for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++)
        POSI_FREE(reads->singled[naming], reads->value_stamps[naming]);
}

/* The naming that a variable is part of, or POSI_NAMINGS. */
static posi_chosen_by naming_of(const posi_reads *reads, int32_t var)
{
    const posi_layout *layout = reads->model->layout;
    posi_kind kind = layout->vars[var].kind;
    if (kind == POSI_PICK || (kind == POSI_QUERIED && layout->query_max == 1))
        return POSI_BY_PICK;
    return var == reads->selector ? POSI_BY_SELECTOR : POSI_NAMINGS;
}

static void single_out(posi_reads *reads, posi_chosen_by naming, int32_t value)
{
    if (reads->value_stamps[naming][value] != reads->stamp)
        reads->singled[naming][reads->nsingled[naming]++] = value;
    reads->value_stamps[naming][value] = reads->stamp;
}

/* The child that has most of the values, if there is one, by Boyer and Moore's vote. */
static const posi_node *usual_child(const posi_layout *layout, const posi_node *node)
{
    const posi_node *leader = NULL;
    int32_t lead = 0, votes = 0;
    for (int32_t i = 0; i < node->count; i++) {
        int32_t length = posi_run_end(layout, node, i) - node->starts[i];
        lead += node->children[i] == leader ? length : -length;
        if (lead < 0) {
            leader = node->children[i];
            lead = -lead;
        }
    }
    for (int32_t i = 0; i < node->count; i++)
        votes += node->children[i] == leader ? posi_run_end(layout, node, i) - node->starts[i] : 0;
    return 2 * votes > layout->vars[node->var].size ? leader : NULL;
}

static void note_test(posi_reads *reads, posi_chosen_by naming, const posi_node *node)
{
    const posi_layout *layout = reads->model->layout;
    reads->tested[naming] = true;
    if (layout->vars[node->var].kind == POSI_QUERIED) {
        single_out(reads, naming, node->var - layout->first[POSI_QUERIED]);
        return;
    }
    const posi_node *usual = usual_child(layout, node);
    for (int32_t i = 0; i < node->count; i++)
        for (int32_t value = node->starts[i];
             node->children[i] != usual && value < posi_run_end(layout, node, i); value++)
            single_out(reads, naming, value);
}

/* `fixed` is POSI_NAMINGS while the tests are being noted. */
static void walk(posi_reads *reads, const posi_node *node, posi_chosen_by fixed, int32_t value)
{
    const posi_layout *layout = reads->model->layout;
    if (node->var == POSI_LEAF || reads->node_stamps[node->id] == reads->stamp)
        return;
    reads->node_stamps[node->id] = reads->stamp;
    posi_chosen_by naming = naming_of(reads, node->var);
    if (naming == POSI_NAMINGS) {
        if (node->var != layout->first[POSI_STEP] && reads->var_stamps[node->var] != reads->stamp)
            reads->vars[reads->count++] = node->var;
        reads->var_stamps[node->var] = reads->stamp;
    } else if (fixed == POSI_NAMINGS) {
        note_test(reads, naming, node);
    } else if (naming == fixed) {
        bool is_bit = layout->vars[node->var].kind == POSI_QUERIED;
        int32_t cell = is_bit ? node->var - layout->first[POSI_QUERIED] == value : value;
        walk(reads, posi_diagram_child(node, cell), fixed, value);
        return;
    }
    for (int32_t i = 0; i < node->count; i++)
        walk(reads, node->children[i], fixed, value);
}

void posi_reads_list(posi_reads *reads, const posi_node *root, posi_chosen_by naming, int32_t value)
{
    reads->stamp++;
    reads->count = 0;
    walk(reads, root, naming, value);
}

void posi_reads_single_out(posi_reads *reads, const posi_node *root)
{
    for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++) {
        reads->tested[naming] = false;
        reads->nsingled[naming] = 0;
    }
    posi_reads_list(reads, root, POSI_NAMINGS, 0);
}

int32_t posi_reads_usual(const posi_reads *reads, posi_chosen_by naming)
{
    int32_t value = 0;
    while (reads->value_stamps[naming][value] == reads->stamp)
        value++;
    return value;
}

posi_status posi_diagram_is_chancy(const posi_node *root, bool *chancy, posi_error *err)
{
    g_auto(posi_listing) list = {0};
    POSI_TRY(posi_diagram_nodes(root, &list.nodes, &list.count, err));
    *chancy = false;
    for (int32_t i = 0; i < list.count; i++)
        *chancy |= list.nodes[i]->var == POSI_LEAF && list.nodes[i]->count > 1;
    return POSI_OK;
}
