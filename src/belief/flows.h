/* flows.h - Diagrams under independent distributions of their variables.
 *
 * A FIELD is an array with a distribution for each variable but the step. PUSHING it through a
 * diagram gives the chance of reaching each node. PULLING values back from the leaves gives their
 * mean, and its slope in each probability. Both take time linear in the diagram's size. */
#ifndef POSI_BELIEF_FLOWS_H
#define POSI_BELIEF_FLOWS_H
#include "model/model.h"

/* The values of a variable, as places in a field, that lead to a child. */
typedef struct {
    int32_t from, to, child;
} posi_wire;

/* A test. Values that have no wire lead to its `usual` child. */
typedef struct {
    int32_t usual, nwires;
} posi_gate;

/* A diagram laid out for both. Its nodes are numbered: the gates from the root, then the leaves. */
typedef struct {
    int32_t ngates, nleaves, nwires, nvars;
    posi_gate *gates;
    posi_wire *wires;
    const posi_node **nodes, **leaves;
    int32_t *vars; /* those that it tests */
} posi_circuit;

/* A workspace, for one thread. It borrows the model. */
typedef struct {
    const posi_model *model;
    int32_t *offsets;        /* by variable: its place in a field; and then the size of one */
    posi_circuit **circuits; /* by node, once they are needed */
    double *masses, *values; /* room for the nodes of any of those */
    posi_arena arena;
} posi_flows;

posi_status posi_flows_init(posi_flows *flows, const posi_model *model, posi_error *err);
void posi_flows_clear(posi_flows *flows);

static inline size_t posi_field_size(const posi_flows *flows)
{
    return (size_t)flows->offsets[flows->model->layout->nvars];
}

/* Where the variables of a kind begin in a field. */
static inline int32_t posi_field_start(const posi_flows *flows, posi_kind kind)
{
    return flows->offsets[flows->model->layout->first[kind]];
}

/* Make a variable sure to have a value. */
static inline void posi_field_fix(const posi_flows *flows, int32_t var, int32_t value,
                                  double *field)
{
    posi_fill(field + flows->offsets[var], flows->offsets[var + 1] - flows->offsets[var], 0);
    field[flows->offsets[var] + value] = 1;
}

posi_status posi_flows_lay_out(posi_flows *flows, const posi_node *root, posi_error *err);
/* Of a node of the model's that does not test the step. `masses` and `values` may move. */
static inline posi_status posi_flows_circuit(posi_flows *flows, const posi_node *root,
                                             const posi_circuit **out, posi_error *err)
{
    if (!flows->circuits[root->id])
        POSI_TRY(posi_flows_lay_out(flows, root, err));
    *out = flows->circuits[root->id];
    return POSI_OK;
}

void posi_circuit_push(const posi_circuit *circuit, const double *field, double *masses);
/* `values` has those of the leaves, and gets the rest; the root's is returned. With `tolls`, it
 * also has what each gate adds. The slopes are added to a field's worth, but for a constant for
 * each variable. */
double posi_circuit_pull(const posi_circuit *circuit, const double *field, const double *masses,
                         bool tolls, double *values, double *slopes);

#endif
