// The binary operators, for reading and for printing. All group from the left.
#ifndef WT_GEN_SPEC_OPERATORS_H
#define WT_GEN_SPEC_OPERATORS_H

#include "gen/spec.h"

enum {
    WT_COMPARISON_PRECEDENCE = 1,
    WT_SUM_PRECEDENCE,
    WT_PRODUCT_PRECEDENCE,
    WT_OPERAND_PRECEDENCE
};

typedef struct {
    const char *symbol;
    wt_node_kind kind;
    int precedence;
    wt_comparison comparison;
} wt_operator;

static const wt_operator wt_operators[] = {
    {"+", WT_NODE_ADD, .precedence = WT_SUM_PRECEDENCE},
    {"-", WT_NODE_SUBTRACT, .precedence = WT_SUM_PRECEDENCE},
    {"*", WT_NODE_MULTIPLY, .precedence = WT_PRODUCT_PRECEDENCE},
    {"/", WT_NODE_DIVIDE, .precedence = WT_PRODUCT_PRECEDENCE},
    {"<", WT_NODE_COMPARE, WT_COMPARISON_PRECEDENCE, WT_LESS},
    {"<=", WT_NODE_COMPARE, WT_COMPARISON_PRECEDENCE, WT_AT_MOST},
    {">", WT_NODE_COMPARE, WT_COMPARISON_PRECEDENCE, WT_GREATER},
    {">=", WT_NODE_COMPARE, WT_COMPARISON_PRECEDENCE, WT_AT_LEAST},
    {"==", WT_NODE_COMPARE, WT_COMPARISON_PRECEDENCE, WT_EQUAL},
    {"!=", WT_NODE_COMPARE, WT_COMPARISON_PRECEDENCE, WT_UNEQUAL},
    {.precedence = WT_OPERAND_PRECEDENCE},
};

#endif
