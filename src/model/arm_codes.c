/* arm_codes.c - Number an arm's own states, choices and observations. */
#include "model/arm_codes.h"

enum { MOST_VALUES = 1 << 30 };

typedef struct {
    const posi_arms *arms;
    const posi_arm *arm;
    posi_arena *arena;
    posi_digit *digits; /* of the code under way */
    int32_t count;
    bool too_many;
} coder;

static void add_own(coder *c, const posi_arm *arm, posi_kind kind, unsigned needs)
{
    for (int32_t i = 0; i < posi_arm_count(arm, kind); i++) {
        int32_t var = posi_arm_vars(arm, kind)[i];
        c->digits[c->count++] =
            (posi_digit){var, c->arms->model->layout->vars[var].size, .guard = -1, .needs = needs};
    }
}

static void add_lent(coder *c, posi_kind kind)
{
    bool picked = c->arm->is_empty || posi_arm_count(c->arm, POSI_QUERIED) > 0;
    if (picked)
        add_own(c, &c->arms->lent[POSI_BY_PICK], kind, 1U << POSI_BY_PICK);
    if (c->arm->nnames > 0)
        add_own(c, &c->arms->lent[POSI_BY_SELECTOR], kind, 1U << POSI_BY_SELECTOR);
}

static posi_status finish(coder *c, posi_code *code, posi_error *err)
{
    *code = (posi_code){c->count, .size = 1};
    POSI_TRY(POSI_ARENA_NEW(c->arena, code->digits, c->count, err));
    while (c->count > 0) {
        posi_digit *digit = &code->digits[--c->count];
        *digit = c->digits[c->count];
        digit->stride = code->size;
        c->too_many |= (int64_t)code->size * digit->size > MOST_VALUES;
        code->size *= c->too_many ? 1 : digit->size;
    }
    return POSI_OK;
}

static posi_status code_own(coder *c, posi_kind kind, posi_code *code, posi_error *err)
{
    add_own(c, c->arm, kind, 0);
    return finish(c, code, err);
}

static posi_status code_sight(coder *c, bool shown, posi_code *code, posi_error *err)
{
    const posi_layout *layout = c->arms->model->layout;
    for (int32_t i = 0; i < posi_arm_count(c->arm, POSI_HIDDEN); i++) {
        int32_t var = posi_arm_vars(c->arm, POSI_HIDDEN)[i];
        int32_t position = layout->probe ? -1 : layout->vars[var].position;
        if (shown || position >= 0)
            c->digits[c->count++] =
                (posi_digit){var, layout->vars[var].size,
                             .guard = shown ? -1 : layout->first[POSI_QUERIED] + position};
    }
    add_own(c, c->arm, POSI_EMIT, 0);
    add_lent(c, POSI_EMIT);
    return finish(c, code, err);
}

static int32_t count_picks(const posi_arm_codes *codes)
{
    return codes->arms->named[POSI_BY_PICK] >= 0 ? codes->bits.count : 0;
}

posi_status posi_arm_codes_make(const posi_arms *arms, const posi_arm *arm, bool shown,
                                posi_arena *arena, posi_arm_codes *out, posi_error *err)
{
    size_t most = (size_t)arm->first[POSI_KINDS] + arms->shared.first[POSI_KINDS] + 1;
    for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++)
        most += (size_t)arms->lent[naming].first[POSI_KINDS];
    POSI_SCRATCH(posi_digit, digits, most, err);
    coder c = {arms, arm, arena, .digits = digits};
    *out = (posi_arm_codes){arms, .arm = arm};
    POSI_TRY(code_own(&c, POSI_VISIBLE, &out->visible, err));
    POSI_TRY(code_own(&c, POSI_HIDDEN, &out->hidden, err));
    POSI_TRY(code_own(&c, POSI_NEXT_HIDDEN, &out->next_hidden, err));
    POSI_TRY(code_own(&c, POSI_QUERIED, &out->bits, err));
    POSI_TRY(code_sight(&c, shown, &out->sight, err));
    add_own(&c, &arms->shared, POSI_ACTION, 0);
    add_own(&c, arm, POSI_ACTION, 0);
    add_lent(&c, POSI_ACTION);
    POSI_TRY(finish(&c, &out->actions, err));
    add_own(&c, arm, POSI_NEXT_VISIBLE, 0);
    add_own(&c, arm, POSI_FEEDBACK, 0);
    add_lent(&c, POSI_FEEDBACK);
    if (shown && arms->foresees)
        add_own(&c, arm, POSI_NEXT_HIDDEN, 0);
    POSI_TRY(finish(&c, &out->outcome, err));
    int64_t nacts = (int64_t)(count_picks(out) + 1) * (arm->nnames + 1) * out->actions.size;
    if (c.too_many || nacts > MOST_VALUES)
        return posi_fail(err, POSI_ELIMIT,
                         "an arm of %s has more than 2^30 states, choices or observations",
                         arms->model->name);
    out->per_visible = out->outcome.size / out->visible.size;
    out->nqueries = out->bits.size + arm->is_empty;
    out->nacts = (int32_t)nacts;
    return POSI_OK;
}

const char *posi_arm_name(const posi_arm_codes *codes)
{
    const posi_code *code = codes->hidden.count > 0    ? &codes->hidden
                            : codes->visible.count > 0 ? &codes->visible
                                                       : &codes->actions;
    return code->count > 0 ? codes->arms->model->layout->vars[code->digits[0].var].name
                           : "a choice";
}

bool posi_arm_decode(const posi_arm_codes *codes, int32_t query, int32_t act, posi_arm_choice *out)
{
    const posi_layout *layout = codes->arms->model->layout;
    int32_t roles = act / codes->actions.size, nnames = codes->arm->nnames;
    int32_t name = roles % (nnames + 1), pick = roles / (nnames + 1);
    *out = (posi_arm_choice){-1, name > 0 ? codes->arm->names[name - 1] : -1,
                             act % codes->actions.size, posi_arm_chosen_early(codes, query)};
    bool fits = pick == 0;
    if (posi_arm_query_is_empty(codes, query))
        out->pick = posi_layout_count(layout, POSI_QUERIED);
    for (int32_t i = 0; i < codes->bits.count && query < codes->bits.size; i++) {
        if (posi_digit_of(&codes->bits.digits[i], query) && (out->chosen || pick == i + 1)) {
            out->pick = codes->bits.digits[i].var - layout->first[POSI_QUERIED];
            fits = true;
        }
    }
    out->chosen |= (pick > 0) << POSI_BY_PICK | (name > 0) << POSI_BY_SELECTOR;
    for (int32_t i = 0; i < codes->actions.count; i++)
        fits &= !(codes->actions.digits[i].needs & ~out->chosen) ||
                posi_digit_of(&codes->actions.digits[i], out->actions) == 0;
    return fits;
}

void posi_arm_write_act(const posi_arm_codes *codes, const posi_arm_choice *choice, int32_t *row)
{
    const posi_layout *layout = codes->arms->model->layout;
    if (choice->pick >= 0 && posi_layout_count(layout, POSI_PICK) > 0)
        row[layout->first[POSI_PICK]] = choice->pick;
    if (choice->name >= 0)
        row[codes->arms->selector] = choice->name;
    posi_code_write(&codes->actions, choice->chosen, choice->actions, row);
}

int32_t posi_arm_read_act(const posi_arm_codes *codes, int32_t query, const int32_t *row,
                          unsigned *chosen)
{
    const posi_layout *layout = codes->arms->model->layout;
    int32_t pick = count_picks(codes), name = codes->arm->nnames;
    while (pick > 0 && codes->bits.digits[pick - 1].var - layout->first[POSI_QUERIED] !=
                           row[layout->first[POSI_PICK]])
        pick--;
    while (name > 0 && codes->arm->names[name - 1] != row[codes->arms->selector])
        name--;
    *chosen = posi_arm_chosen_early(codes, query) | (pick > 0) << POSI_BY_PICK |
              (name > 0) << POSI_BY_SELECTOR;
    return (pick * (codes->arm->nnames + 1) + name) * codes->actions.size +
           posi_code_read(&codes->actions, *chosen, row);
}
