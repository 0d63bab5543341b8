/* Splits a model or a .flow file into tokens. A token has no value: its location spells it. */

%top{
namespace reachflow::syntax {
class Tokenizer;
}
}

%option reentrant prefix="reachflow_" extra-type="reachflow::syntax::Tokenizer*"
%option 8bit never-interactive nodefault noinput nounput noyywrap warn

%{
#include "parser/grammar.h"

using reachflow::syntax::TokenKind;

#define YY_INPUT(buffer, result, size) result = static_cast<int>(yyextra->read_input(buffer, size));
#define YY_USER_ACTION yyextra->advance_lexeme(yyleng);
%}

BYTE_ORDER_MARK  \xEF\xBB\xBF
NO_BREAK_SPACE   \xC2\xA0
MULTIBYTE        [\xC2-\xF4][\x80-\xBF]{1,3}
DIGITS           [0-9]+

%x COMMENT

%%

[ \t\r\n\f\v]|{NO_BREAK_SPACE}|{BYTE_ORDER_MARK}  {}

"#"                    { yyextra->handle_comment(); BEGIN(COMMENT); }
<COMMENT>[^\r\n]       {}
<COMMENT>[\r\n]        { BEGIN(INITIAL); }

"adaptive"             { return TokenKind::ADAPTIVE; }
"aggregation"          { return TokenKind::AGGREGATION; }
"alg_small_comp"       { return TokenKind::SMALL_COMP; }
"assuming"             { return TokenKind::ASSUMING; }
"at"                   { return TokenKind::AT; }
"automaton"            { return TokenKind::AUTOMATON; }
"box"                  { return TokenKind::BOX; }
"computation"          { return TokenKind::COMPUTATION; }
"continuous"           { return TokenKind::CONTINUOUS; }
"cutoff"               { return TokenKind::CUTOFF; }
"decomposition"        { return TokenKind::DECOMPOSITION; }
"discrete"             { return TokenKind::DISCRETE; }
"end"                  { return TokenKind::END_KEYWORD; }
"estimation"           { return TokenKind::ESTIMATION; }
"false"                { return TokenKind::FALSE_KEYWORD; }
"fixed"                { return TokenKind::FIXED; }
"flow"                 { return TokenKind::FLOW; }
"flowpipes"            { return TokenKind::FLOWPIPES; }
"for"                  { return TokenKind::FOR; }
"gnuplot"              { return TokenKind::GNUPLOT; }
"grid"                 { return TokenKind::GRID; }
"guard"                { return TokenKind::GUARD; }
"hybrid"               { return TokenKind::HYBRID; }
"identity"             { return TokenKind::IDENTITY; }
"impl"                 { return TokenKind::IMPL; }
"in"                   { return TokenKind::IN; }
"init"                 { return TokenKind::INIT; }
"interval"             { return TokenKind::INTERVAL; }
"inv"                  { return TokenKind::INV; }
"jumps"                { return TokenKind::JUMPS; }
"label"                { return TokenKind::LABEL; }
"like"                 { return TokenKind::LIKE; }
"linear"               { return TokenKind::LINEAR; }
"local"                { return TokenKind::LOCAL; }
"lti"                  { return TokenKind::LTI; }
"ltv"                  { return TokenKind::LTV; }
"map"                  { return TokenKind::MAP; }
"matlab"               { return TokenKind::MATLAB; }
"max"                  { return TokenKind::MAX; }
"min"                  { return TokenKind::MIN; }
"modes"                { return TokenKind::MODES; }
"no"                   { return TokenKind::NO; }
"nonlinear"            { return TokenKind::NONPOLY; }
"nonpoly"              { return TokenKind::NONPOLY; }
"octagon"              { return TokenKind::OCTAGON; }
"ode"                  { return TokenKind::ODE; }
"off"                  { return TokenKind::OFF; }
"on"                   { return TokenKind::ON; }
"order"                { return TokenKind::ORDER; }
"orders"               { return TokenKind::ORDERS; }
"output"               { return TokenKind::OUTPUT; }
"par"                  { return TokenKind::PAR; }
"parallelotope"        { return TokenKind::PARALLELOTOPE; }
"paths"                { return TokenKind::PATHS; }
"plot"                 { return TokenKind::PLOT; }
"poly"                 { return TokenKind::POLY; }
"precision"            { return TokenKind::PRECISION; }
"precondition"         { return TokenKind::PRECONDITION; }
"print"                { return TokenKind::PRINT; }
"QR"                   { return TokenKind::QR; }
"reachability"         { return TokenKind::REACHABILITY; }
"remainder"            { return TokenKind::REMAINDER; }
"reset"                { return TokenKind::RESET; }
"set"                  { return TokenKind::SET; }
"setting"              { return TokenKind::SETTING; }
"settings"             { return TokenKind::SETTING; }
"shrink"               { return TokenKind::SHRINK; }
"start"                { return TokenKind::START; }
"state"                { return TokenKind::STATE; }
"step"                 { return TokenKind::STEP; }
"steps"                { return TokenKind::STEPS; }
"time"                 { return TokenKind::TIME; }
"tm"                   { return TokenKind::TM; }
"true"                 { return TokenKind::TRUE_KEYWORD; }
"unbounded"            { return TokenKind::UNBOUNDED; }
"unsafe"               { return TokenKind::UNSAFE; }
"urgent"               { return TokenKind::URGENT; }
"var"                  { return TokenKind::VAR; }
"wrapping"             { return TokenKind::WRAPPING; }
"in"/"'"               { return TokenKind::NAME; }

[A-Za-z_][A-Za-z0-9_.]*             { return TokenKind::NAME; }
({DIGITS}("."[0-9]*)?|"."{DIGITS})([eE][-+]?{DIGITS})?  { return TokenKind::NUMBER; }

"->"                   { return TokenKind::ARROW; }
":="                   { return TokenKind::ASSIGN; }
"<="                   { return TokenKind::LESS_EQUAL; }
">="                   { return TokenKind::GREATER_EQUAL; }
"=="                   { return '='; }
"!="                   { return TokenKind::NOT_EQUAL; }
"&&"                   { return '&'; }
"|"|"||"               { return '|'; }
[({[]                  { yyextra->update_nesting_depth(1); return yytext[0]; }
[])}]                  { yyextra->update_nesting_depth(-1); return yytext[0]; }
"'"                    { return TokenKind::PRIME; }
[-+*/^=<>,:;&!]        { return yytext[0]; }

{MULTIBYTE}|.          { yyextra->reject_character(); }
