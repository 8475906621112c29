/* options.c - List an arm's legal options from a belief. */
#include "plan/arms/options.h"

void posi_arm_options_clear(posi_arm_options *options)
{
    POSI_FREE(options->first, options->options, options->links, options->amounts);
}

posi_status posi_arm_options_reset(posi_arm_options *options, int32_t width, posi_error *err)
{
    options->width = width;
    options->nvertices = options->noptions = options->nlinks = 0;
    POSI_TRY(POSI_GROW(options->first, 1, err));
    POSI_TRY(POSI_GROW(options->links, 1, err));
    return POSI_GROW(options->options, 1, err);
}

void posi_arm_options_include(const posi_arm_options *options, int32_t column, posi_range *range)
{
    for (int32_t option = 0; option < options->noptions; option++)
        if (options->options[option].act >= 0)
            posi_range_include(range, posi_option_amounts(options, option)[column]);
}

void posi_arm_expander_clear(posi_arm_expander *x)
{
    posi_posteriors_clear(&x->sights);
    posi_posteriors_clear(&x->moves);
    posi_free(x->amounts);
}

/* Close an option, whose links have been added. NULL `amounts` are zeros. */
static posi_status close_option(posi_arm_options *to, posi_arm_option option, const double *amounts,
                                posi_error *err)
{
    size_t count = (size_t)to->noptions;
    POSI_TRY(POSI_GROW(to->options, count + 2, err));
    POSI_TRY(POSI_GROW(to->amounts, (count + 1) * to->width, err));
    option.first = to->options[count].first;
    to->options[count] = option;
    to->options[++to->noptions].first = to->nlinks;
    for (int32_t i = 0; i < to->width; i++)
        to->amounts[count * to->width + i] = amounts ? amounts[i] : 0;
    return POSI_OK;
}

static posi_status close_vertex(posi_arm_options *to, posi_error *err)
{
    POSI_TRY(POSI_GROW(to->first, (size_t)to->nvertices + 2, err));
    to->first[++to->nvertices] = to->noptions;
    return POSI_OK;
}

static posi_status add_acts(posi_arm_expander *x, posi_arm_options *to, const posi_arm_moment *at,
                            posi_error *err)
{
    const posi_arm_codes *codes = at->table->codes;
    for (int32_t act = 0; act < codes->nacts; act++) {
        if (!posi_arm_amounts(at, act, x->naveraged, x->amounts))
            continue;
        if (x->link)
            POSI_TRY(posi_arm_moves(at, act, POSI_ALL_SEEN, &x->moves, err));
        for (int32_t i = 0; x->link && i < x->moves.count; i++)
            POSI_TRY(x->link(x->context, to, x->moves.seen[i] / codes->per_visible,
                             posi_posterior(&x->moves, i),
                             (posi_arm_link){.seen = x->moves.seen[i], x->moves.probs[i]}, err));
        POSI_TRY(
            close_option(to, (posi_arm_option){0, at->query, at->sight, act}, x->amounts, err));
    }
    return POSI_OK;
}

posi_status posi_arm_add_spot(posi_arm_expander *x, const posi_arm_moment *at, posi_error *err)
{
    POSI_TRY(POSI_GROW(x->amounts, at->table->width, err));
    POSI_TRY(add_acts(x, x->spots, at, err));
    return close_vertex(x->spots, err);
}

static posi_arm_moment after_sight(const posi_arm_expander *x, posi_arm_moment at, int32_t i)
{
    at.sight = x->sights.seen[i];
    at.belief = posi_posterior(&x->sights, i);
    return at;
}

/* The fewest legal acts after any of the sights, up to 2. */
static int32_t fewest_acts(const posi_arm_expander *x, posi_arm_moment at)
{
    int32_t fewest = x->sights.count > 0 ? 2 : 0;
    for (int32_t i = 0; i < x->sights.count; i++) {
        posi_arm_moment spot = after_sight(x, at, i);
        int32_t count = 0;
        for (int32_t act = 0; act < at.table->codes->nacts && count < fewest; act++)
            count += posi_arm_amounts(&spot, act, 0, x->amounts);
        fewest = count;
    }
    return fewest;
}

static posi_status add_query(posi_arm_expander *x, posi_arm_moment at, posi_error *err)
{
    POSI_TRY(posi_arm_sights(&at, POSI_ALL_SEEN, &x->sights, err));
    int32_t fewest = fewest_acts(x, at);
    if (fewest == 0)
        return POSI_OK;
    for (int32_t i = 0; i < x->sights.count; i++) {
        posi_arm_moment spot = after_sight(x, at, i);
        if (fewest == 1 && x->sights.count == 1)
            return add_acts(x, x->nodes, &spot, err);
        posi_arm_link link = {x->spots->nvertices, spot.sight, x->sights.probs[i]};
        if (x->number)
            POSI_TRY(x->number(x->context, &spot, &link.to, err));
        if (link.to == x->spots->nvertices)
            POSI_TRY(posi_arm_add_spot(x, &spot, err));
        POSI_TRY(POSI_APPEND(x->nodes->links, x->nodes->nlinks, err, link));
    }
    return close_option(x->nodes, (posi_arm_option){0, at.query, -1, -1}, NULL, err);
}

posi_status posi_arm_add_node(posi_arm_expander *x, posi_arm_moment at, posi_error *err)
{
    POSI_TRY(POSI_GROW(x->amounts, at.table->width, err));
    for (at.query = 0; at.query < at.table->codes->nqueries; at.query++)
        POSI_TRY(add_query(x, at, err));
    return close_vertex(x->nodes, err);
}
