/* whittle.c - Lower the payment for rest from infinity, and follow the optimal policy of one arm.
 *
 * A payment for rest is a price on activity. Under a fixed policy each value is linear in it, so
 * the next price at which some vertex changes its option can be read off. */
#include "plan/arms/whittle.h"

#include "model/objective.h"
#include "model/ties.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#define MAX_DISCOUNT 0.99999
/* Of the rewards' range: prices this near are one, for an index and for a policy; and a choice that
 * lasts for less is rounding, a tie being resolved, or the work of a grid. */
#define SAME_PRICE 1e-10
#define SAME_PRICE_IN_PLAY 1e-5
#define BRIEF 1e-8
#define BRIEF_ON_A_GRID 1e-3
enum { REWARD, ACTIVITY, WIDTH, SWITCHES_FOR_A_VERTEX = 20, MOST_REFINEMENTS = 200 };

double posi_whittle_discount(const posi_layout *layout)
{
    return posi_objective_is_undiscounted(layout) ? 1 : posi_whittle_playing_discount(layout);
}

double posi_whittle_playing_discount(const posi_layout *layout)
{
    return layout->discount < 1 ? layout->discount : fmin(1 - 1.0 / layout->horizon, MAX_DISCOUNT);
}

posi_status posi_whittle_check(const posi_arms *arms, posi_error *err)
{
    POSI_TRY(posi_arms_require_restless(arms, err));
    if (!arms->steered)
        return POSI_OK;
    posi_tie_refuse_index(arms, POSI_TIE_ACTION, err);
    return posi_error_note(err, "myopic() and solve(m).policy need no index");
}

static posi_status refuse_lever(const posi_arm_graph *graph, const char *reason, posi_error *err)
{
    const posi_arm_codes *codes = graph->table->codes;
    posi_fail(err, POSI_EINPUT, "%s has no Whittle index: the arm of %s %s",
              codes->arms->model->name, posi_arm_name(codes), reason);
    return posi_error_note(err, "solve(m).policy ranks such arms by the relaxation's prices");
}

posi_status posi_whittle_lever(const posi_arm_tables *tables, const posi_arm_graph *graph,
                               posi_lever *out, posi_error *err)
{
    const posi_arm_table *table = graph->table;
    int32_t first = posi_resource_column(tables, 0), acts[2] = {INT32_MAX, INT32_MAX};
    *out =
        (posi_lever){table->codes->nqueries > 1, .column = table->codes->nqueries > 1 ? first : 0};
    if (table->codes->nqueries > 2)
        return refuse_lever(graph, "can be queried in several ways", err);
    const double *uses[2] = {NULL, NULL};
    size_t size = sizeof(double) * (table->width - first);
    for (int32_t v = 0; v < table->nversions && !out->by_query; v++) {
        const posi_arm_options *from = &graph->versions[v];
        for (int32_t option = 0; option < from->noptions; option++) {
            const double *use = posi_option_amounts(from, option) + first;
            int way = 0;
            if (from->options[option].act < 0)
                continue;
            while (way < 2 && uses[way] && memcmp(uses[way], use, size) != 0)
                way++;
            if (way == 2)
                return refuse_lever(graph, "can use the budgets in more than two ways", err);
            uses[way] = use;
            acts[way] = MIN(acts[way], from->options[option].act);
        }
    }
    if (!uses[1])
        return POSI_OK;
    if (table->codes->sight.size > 1)
        return refuse_lever(graph, "has an `emit`, which it sees before it is chosen", err);
    for (out->column = first; uses[0][out->column - first] == uses[1][out->column - first];)
        out->column++;
    out->resting = uses[acts[1] < acts[0]][out->column - first];
    return POSI_OK;
}

int32_t posi_pick_column(const posi_arm_tables *tables, const posi_arm_table *table)
{
    bool picks = tables->arms->named[POSI_BY_PICK] >= 0 && table->codes->nqueries > 1;
    return picks ? posi_resource_column(tables, tables->arms->named[POSI_BY_PICK]) : 0;
}

/* Bar the acts that are not picked, wherever one can be. */
static posi_status bar_unpicked(posi_subsidy *self, const posi_arm_options *from, int32_t column,
                                posi_error *err)
{
    bool *barred;
    POSI_TRY(POSI_NEW(barred, from->noptions, err));
    self->plan.barred = barred;
    for (int32_t spot = self->graph->nnodes; spot < from->nvertices; spot++) {
        bool can = false;
        POSI_EACH_OPTION (option, from, spot)
            can |= posi_option_amounts(from, option)[column] > 0;
        POSI_EACH_OPTION (option, from, spot)
            barred[option] = can && posi_option_amounts(from, option)[column] == 0;
    }
    return POSI_OK;
}

posi_status posi_subsidy_begin(posi_subsidy *self, const posi_arm_tables *tables,
                               const posi_arm_graph *graph, int32_t version, double discount,
                               posi_error *err)
{
    const posi_arm_options *from = &graph->versions[version];
    self->graph = graph;
    POSI_TRY(posi_whittle_lever(tables, graph, &self->lever, err));
    self->plan = (posi_stationary){*from, .discount = discount};
    self->plan.from.width = WIDTH;
    POSI_TRY(POSI_NEW(self->plan.from.amounts, (size_t)WIDTH * from->noptions, err));
    posi_range rewards = {INFINITY, -INFINITY};
    posi_arm_options_include(from, 0, &rewards);
    self->range = rewards.high > rewards.low ? rewards.high - rewards.low : 1;
    /* A constant moves no index, and would cost digits. */
    double base = CLAMP(0, rewards.low, rewards.high);
    for (int32_t option = 0; option < from->noptions; option++) {
        double *own = self->plan.from.amounts + (size_t)WIDTH * option;
        const double *amounts = posi_option_amounts(from, option);
        if (from->options[option].act < 0)
            continue;
        own[REWARD] = amounts[0] - base;
        own[ACTIVITY] = posi_lever_is_active(self->lever, amounts);
    }
    int32_t column = posi_pick_column(tables, graph->table);
    return column ? bar_unpicked(self, from, column, err) : POSI_OK;
}

void posi_subsidy_clear(posi_subsidy *self)
{
    POSI_FREE(self->plan.from.amounts, (void *)self->plan.barred);
    posi_stationary_clear(&self->plan);
    posi_stationary_work_clear(&self->work);
}

double posi_subsidy_limit(const posi_subsidy *self)
{
    return 4 * self->range / (1 - self->plan.discount);
}

/* A value: reward - price * activity. */
typedef struct {
    double reward, activity;
} line;

static line line_of(const posi_stationary *plan, int32_t option)
{
    line later = {0};
    POSI_EACH_ARM_LINK (link, &plan->from, option) {
        later.reward += link->prob * plan->values[(size_t)WIDTH * link->to + REWARD];
        later.activity += link->prob * plan->values[(size_t)WIDTH * link->to + ACTIVITY];
    }
    const double *own = posi_option_amounts(&plan->from, option);
    double factor = posi_stationary_factor(plan, option);
    return (line){own[REWARD] + factor * later.reward, own[ACTIVITY] + factor * later.activity};
}

/* The vertex that settles whether a node is active. */
static int32_t decider_of(const posi_subsidy *self, int32_t node)
{
    const posi_arm_options *from = &self->plan.from;
    const posi_arm_option *option = &from->options[from->first[node]];
    return self->lever.by_query || option->act >= 0 ? node : from->links[option->first].to;
}

static bool is_active(const posi_subsidy *self, int32_t option)
{
    return self->lever.by_query ? self->plan.from.options[option].query > 0
                                : posi_option_amounts(&self->plan.from, option)[ACTIVITY] > 0;
}

/* The change of option that a vertex makes next, as the price falls. */
typedef struct {
    double price;
    int32_t option; /* -1 if there is none */
    bool overdue;   /* it is better already */
} change;

typedef struct {
    double since; /* the price at which its choice last changed */
    bool active, was_active;
} record;

typedef struct {
    posi_subsidy *arm;
    double price, above; /* the present one, and the one before */
    change *changes;
    double *prices;
    record *records;
    double nudge;
    bool mended; /* the latest changes were overdue */
} sweep;

static change next_change(const sweep *s, int32_t vertex)
{
    const posi_stationary *plan = &s->arm->plan;
    change next = {-INFINITY, -1, false};
    if (plan->from.first[vertex + 1] - plan->from.first[vertex] == 1)
        return next;
    line own = line_of(plan, plan->policy[vertex]);
    double flat = POSI_VALUE_ROUNDING * (own.activity + 1);
    double most = POSI_VALUE_ROUNDING * (fabs(own.reward) + s->arm->range) + fabs(s->price) * flat;
    POSI_EACH_OPTION (option, &plan->from, vertex) {
        if (option == plan->policy[vertex] || (plan->barred && plan->barred[option]))
            continue;
        line other = line_of(plan, option);
        double more = other.reward - own.reward, slope = other.activity - own.activity;
        double tie = slope > flat ? more / slope : -INFINITY;
        if (more - s->price * slope > most) {
            most = more - s->price * slope;
            next = (change){CLAMP(tie, s->price, s->above), option, true};
        } else if (!next.overdue && tie > next.price) {
            next = (change){MIN(tie, s->price), option, false};
        }
    }
    return next;
}

/* Make the changes that are overdue, or else lower the price to make a batch of them. */
static bool make_changes(sweep *s, int32_t batch)
{
    posi_stationary *plan = &s->arm->plan;
    size_t count = 0;
    bool overdue = false;
    double highest = -INFINITY;
    for (int32_t v = 0; v < plan->from.nvertices; v++) {
        change next = s->changes[v] = next_change(s, v);
        overdue |= next.overdue;
        highest = MAX(highest, next.price);
        if (next.price > -posi_subsidy_limit(s->arm))
            s->prices[count++] = -next.price;
    }
    if (count == 0)
        return false;
    double least = batch == 1
                       ? highest
                       : -gsl_stats_select(s->prices, 1, count, MIN((size_t)batch, count) - 1);
    double same = s->arm->graph->digits == POSI_COARSE_BELIEFS ? SAME_PRICE_IN_PLAY : SAME_PRICE;
    s->above = overdue ? s->above : s->price;
    /* Rounding may undo a change at its price, again and again. It holds a little lower. */
    if (!overdue && s->mended && least >= s->price) {
        s->nudge = CLAMP(2 * s->nudge, POSI_VALUE_ROUNDING, SAME_PRICE_IN_PLAY);
        s->price -= s->nudge * s->arm->range;
    } else if (!overdue) {
        s->nudge = 0;
    }
    s->mended = overdue;
    for (int32_t v = 0; v < plan->from.nvertices; v++) {
        const change *next = &s->changes[v];
        if (overdue ? next->overdue : next->price >= least - same * s->arm->range) {
            plan->policy[v] = next->option;
            s->price = MIN(s->price, next->price);
        }
    }
    return true;
}

static void note_changes(sweep *s, double *indices, int32_t *witness)
{
    const posi_subsidy *arm = s->arm;
    const posi_arm_graph *graph = arm->graph;
    bool closed = posi_arm_graph_is_closed(graph);
    double brief = arm->range * (closed ? fmin(BRIEF / (1 - arm->plan.discount), BRIEF_ON_A_GRID)
                                        : BRIEF_ON_A_GRID);
    for (int32_t node = 0; node < graph->nnodes; node++) {
        int32_t decider = decider_of(arm, node);
        record *r = &s->records[node];
        if (r->active == is_active(arm, arm->plan.policy[decider]))
            continue;
        bool lasted = r->since - s->price > brief;
        if (r->active)
            r->was_active |= lasted;
        else if (!r->was_active)
            indices[node] = s->changes[decider].price;
        else if (lasted && (closed || node < graph->keys.count) &&
                 (*witness < 0 || node < *witness))
            *witness = node;
        r->active = !r->active;
        r->since = s->price;
    }
}

posi_status posi_whittle_indices(posi_subsidy *self, double work, double *indices, int32_t *witness,
                                 posi_error *err)
{
    posi_stationary *plan = &self->plan;
    int32_t count = plan->from.nvertices, nnodes = self->graph->nnodes;
    double limit = posi_subsidy_limit(self);
    POSI_SCRATCH(change, changes, count, err);
    POSI_SCRATCH(double, prices, count, err);
    POSI_SCRATCH(record, records, nnodes, err);
    sweep s = {self, limit, limit, changes, prices, .records = records};
    for (int32_t v = 0; v < count; v++)
        changes[v].price = limit;
    posi_fill(indices, nnodes, -limit);
    *witness = -1;
    POSI_TRY(posi_stationary_optimise(plan, (double[]){1, -limit}, &self->work, err));
    plan->spent = 0;
    for (int64_t round = 0; round < SWITCHES_FOR_A_VERTEX * (int64_t)count; round++) {
        note_changes(&s, indices, witness);
        /* About one node changes for each that still rests, and a batch needs a second round. */
        int32_t resting = 0;
        for (int32_t node = 0; node < nnodes; node++)
            resting += !records[node].active;
        double rounds = (work - plan->spent) / (plan->spent + 1) * (double)MAX(round, 1);
        double batch = round == 0 || resting <= rounds ? 1 : ceil(2 * resting / fmax(rounds, 8));
        if (!make_changes(&s, (int32_t)fmax(batch, 1)))
            return POSI_OK;
        POSI_TRY(posi_stationary_evaluate(plan, &self->work, err));
        plan->spent += 10.0 * plan->from.noptions + 5.0 * plan->from.nlinks;
    }
    return posi_fail(err, POSI_ELIMIT,
                     "rounding keeps a Whittle index from settling; lower the discount");
}

/* Newton's method on the gain from being active, within a bracket. */
posi_status posi_whittle_refine(posi_subsidy *self, int32_t node, double discount, double *index,
                                posi_error *err)
{
    posi_stationary *plan = &self->plan;
    plan->discount = discount;
    POSI_TRY(posi_stationary_evaluate(plan, &self->work, err));
    double high = posi_subsidy_limit(self), low = -high, price = CLAMP(*index, low, high);
    for (int32_t round = 0; round < MOST_REFINEMENTS; round++) {
        POSI_TRY(posi_stationary_optimise(plan, (double[]){1, -price}, &self->work, err));
        line best[2] = {{-INFINITY, 0}, {-INFINITY, 0}};
        POSI_EACH_OPTION (option, &plan->from, decider_of(self, node)) {
            line own = line_of(plan, option), *rival = &best[is_active(self, option)];
            if (own.reward - price * own.activity > rival->reward - price * rival->activity)
                *rival = own;
        }
        double more = best[1].reward - best[0].reward, slope = best[1].activity - best[0].activity;
        double gain = more - price * slope, tie = more / slope;
        double near = SAME_PRICE * (self->range + fabs(price));
        *index = isinf(more) ? more : fabs(tie - price) <= near ? tie : price;
        if (isinf(more) || gain == 0 || fabs(tie - price) <= near || high - low <= near)
            break;
        *(gain > 0 ? &low : &high) = price;
        price = low < tie && tie < high ? tie : (low + high) / 2;
    }
    return POSI_OK;
}
