// The grammar of models and of .flow files. Its actions only build a syntax tree.
//
// Each keyword token is a single word, so any spacing is accepted. Each keyword is also a valid
// `name`; one token of lookahead distinguishes the two uses.

%require "3.8"
%language "c++"
%expect 0
%locations
%define api.namespace {reachflow::syntax}
%define api.parser.class {Grammar}
%define api.location.type {reachflow::SourceRange}
%define api.value.type variant
%define api.value.automove
%define lr.type ielr
%define lr.default-reduction accepting
%define parse.error custom
%param {Tokenizer& tokenizer}
%parse-param {SyntaxBuilder& builder}

%code requires {
#include "parser/syntax_builder.h"
#include "parser/tokenizer.h"
}

%code provides {
namespace reachflow::syntax {
using TokenKind = Grammar::token;
}
}

%code {
#include <algorithm>

#include "parser/expression_syntax.h"
#include "parser/formula_syntax.h"
#include "parser/syntax_errors.h"

#define YYLLOC_DEFAULT(result, symbols, count)                                   \
  (result) = {YYRHSLOC(symbols, count).source,                                   \
             (count) > 0 ? YYRHSLOC(symbols, 1).begin : YYRHSLOC(symbols, 0).end, \
             YYRHSLOC(symbols, count).end}

namespace reachflow::syntax {
namespace {

using ExprKind = Expr::Kind;
using SettingKind = Setting::Kind;

int yylex(Grammar::value_type*, SourceRange* source_range, Tokenizer& tokenizer) {
  return tokenizer.read_token(*source_range);
}

}  // namespace
}  // namespace reachflow::syntax
}

%token END 0 "end of input"
%token READ_MODEL READ_SAVED_FLOW READ_SETTINGS READ_PARAMETERS READ_UNSAFE READ_FORMULA
  READ_EXPRESSION READ_INITIAL
%token BOOLEAN_LITERAL "a Boolean literal" LOC "loc" NOT_EQUAL "!="
%token NUMBER "a number" PRIME "'" ARROW "->" ASSIGN ":=" LESS_EQUAL "<=" GREATER_EQUAL ">="
%token NAME "a name" FUNCTION "a function"
// The keywords come last, which `report_syntax_error` relies on.
%token
  ADAPTIVE "adaptive" AGGREGATION "aggregation" SMALL_COMP "alg_small_comp" ASSUMING "assuming"
  AT "at" AUTOMATON "automaton" BOX "box" COMPUTATION "computation" CONTINUOUS "continuous"
  CUTOFF "cutoff" DECOMPOSITION "decomposition" DISCRETE "discrete" END_KEYWORD "end"
  ESTIMATION "estimation" FALSE_KEYWORD "false" FIXED "fixed" FLOW "flow" FLOWPIPES "flowpipes"
  FOR "for" GNUPLOT "gnuplot" GRID "grid" GUARD "guard" HYBRID "hybrid" IDENTITY "identity"
  IMPL "impl" IN "in" INIT "init" INTERVAL "interval" INV "inv" JUMPS "jumps" LABEL "label"
  LIKE "like" LINEAR "linear" LOCAL "local" LTI "lti" LTV "ltv" MAP "map" MATLAB "matlab" MAX "max"
  MIN "min" MODES "modes" NO "no" NONPOLY "nonpoly" OCTAGON "octagon" ODE "ode" OFF "off" ON "on"
  ORDER "order" ORDERS "orders" OUTPUT "output" PAR "par" PARALLELOTOPE "parallelotope"
  PATHS "paths" PLOT "plot" POLY "poly" PRECISION "precision" PRECONDITION "precondition"
  PRINT "print" QR "QR" REACHABILITY "reachability" REMAINDER "remainder" RESET "reset"
  SET "set" SETTING "setting" SHRINK "shrink" START "start" STATE "state" STEP "step"
  STEPS "steps" TIME "time" TM "tm" TRUE_KEYWORD "true" UNBOUNDED "unbounded" UNSAFE "unsafe"
  URGENT "urgent" VAR "var" WRAPPING "wrapping"

// A function name before a parenthesis is a call. Expressions, comparisons and lists of names use
// the longest match.
%precedence PREFER_SHIFT
%precedence '(' '+' '-' ',' "in"

%type <Expr> expression term factor power exponent atom range number
%type <Relation> relation
%type <Comparison> comparison chain
%type <Comparisons> comparisons constraints equations
%type <Bindings> parameters components
%type <std::vector<Bindings>> normals
%type <std::vector<Lexeme>> names optional_names model_variables mode_names labels assumptions
  heading_flags
%type <SettingValues> value values
%type <Setting> setting plot_line output_line
%type <Settings> settings setting_block local_settings
%type <Ode> ode ode_definition ode_body inputs
%type <Formula> formula conjunction literal
%type <std::vector<Expr>> tuple
%type <LocationConstraint> location_constraint
%type <std::optional<Lexeme>> instance
%type <Mode> mode_body
%type <SetEntry> set braced_set
%type <SetBlock> block
%type <std::vector<PathStep>> path

%%

start:
  READ_MODEL model
| READ_SAVED_FLOW saved_flow
| READ_SETTINGS settings      { builder.get_model().settings = $2; }
| READ_PARAMETERS parameters  { builder.get_model().parameters = $2; }
| READ_UNSAFE block           { builder.get_model().unsafe.push_back($2); }
| READ_INITIAL initial_blocks
| READ_EXPRESSION expression  { builder.get_model().parameters.push_back({@2, $2}); }
| READ_FORMULA                { builder.get_formula().emplace_back(); }
| READ_FORMULA formula        { builder.get_formula() = $2; }
;

// Models

model:
  system "reachability" '{' sections '}'  { builder.get_model().source_range = @1; }
| model unsafe
;

system:
  "continuous"
| "hybrid"    { builder.get_model().is_hybrid = true; }
| "discrete"  { builder.get_model().is_discrete = true; }
;

sections:
  %empty
| sections body_section
| sections setting_block      { append_items(builder.get_model().settings, $2); }
| sections ode                { builder.get_model().odes.push_back($2); }
| sections "map" constraints  { builder.get_model().maps.push_back({@2, @2, {}, $3}); }
| sections automaton          { builder.close_automaton(); }
;
body_section:
  state_variables
| "discrete" "var" names  {
    append_items(builder.get_current_body().variables, $3);
    builder.record_hypro_construct({@1.source, @1.begin, @2.end});
  }
| "par" '{' parameters '}'  { append_items(builder.get_current_body().parameters, $3); }
| "label" '{' labels '}'    { append_items(builder.get_current_body().labels, $3); }
| "modes" '{' modes '}'
| "jumps" '{' jumps '}'
| initial
;
initial:
  "init" '{' block '}'  { builder.get_current_body().initial.push_back($3); }
| "init" "at" "time" number heading_flags '{' block '}'  {
    builder.get_current_body().initial.emplace_back($7).saved = {$4, $5};
  }
;
heading_flags: %empty {} | heading_flags NAME  { $$ = append_item($1, @2); };
initial_blocks: initial | initial_blocks initial;
state_variables: "state" "var" names  { append_items(builder.get_current_body().variables, $3); };

automaton:
  automaton_name '{' body '}'
| automaton_name "like" name '{' parameters '}'  {
    builder.get_current_automaton().original = @3;
    builder.get_current_body().parameters = $5;
  }
| automaton_name "for" name assumptions '{' body '}'  {
    builder.get_current_automaton().replaces = @3;
    builder.get_current_automaton().assumed = $4;
  }
;
automaton_name: "automaton" name  { builder.open_automaton(@2); };
assumptions: %empty {} | "assuming" names  { $$ = $2; };
body: %empty | body body_section;

parameters:
  %empty                          {}
| parameters name '=' expression  { $$ = append_item($1, {@2, $4}); }
| parameters name "in" range      { $$ = append_item($1, {@2, $4}); }
| parameters comma                { $$ = $1; }
;

unsafe: unsafe_keyword '{' block '}'  { builder.get_model().unsafe.push_back($3); };

unsafe_keyword: "unsafe" | "unsafe" "set";

// Settings

setting_block: "setting" '{' settings '}'  { $$ = $3; };

settings: %empty {} | settings setting  { $$ = append_item($1, $2); };

setting:
  "fixed" "steps" value                     { $$ = {SettingKind::Steps, @$, {}, {$3}}; }
| "adaptive" "steps" '{' "min" value ',' "max" value '}'  {
    $$ = {SettingKind::Steps, @$, {}, {$5, $8}};
  }
| "fixed" orders values                     { $$ = {SettingKind::Orders, @$, {}, {$3}}; }
| "adaptive" orders '{' "min" values ',' "max" values '}'  {
    $$ = {SettingKind::Orders, @$, {}, {$5, $8}};
  }
| "remainder" "estimation" values           { $$ = {SettingKind::Remainder, @$, {}, {$3}}; }
| precondition "precondition"               { $$ = {SettingKind::Precondition, @$, {@1}, {}}; }
| "cutoff" value                            { $$ = {SettingKind::Cutoff, @$, {}, {$2}}; }
| "precision" value                         { $$ = {SettingKind::Precision, @$, {}, {$2}}; }
| "time" value                              { $$ = {SettingKind::Time, @$, {}, {$2}}; }
| "time" "unbounded"                        { $$ = {SettingKind::Time, @$, {@2}, {}}; }
| "local" "time" value                      { $$ = {SettingKind::LocalTime, @$, {}, {$3}}; }
| "local" "time" "unbounded"                { $$ = {SettingKind::LocalTime, @$, {@3}, {}}; }
| "steps" value                             { $$ = {SettingKind::MapSteps, @$, {}, {$2}}; }
| "steps" "unbounded"                       { $$ = {SettingKind::MapSteps, @$, {@2}, {}}; }
| "max" "jumps" value                       { $$ = {SettingKind::MaxJumps, @$, {}, {$3}}; }
| "max" "jumps" "unbounded"                 { $$ = {SettingKind::MaxJumps, @$, {@3}, {}}; }
| "print" on_or_off                         { $$ = {SettingKind::Print, @$, {@2}, {}}; }
| "no" "output"                             { $$ = {SettingKind::Output, @$, {@1}, {}}; }
| output_file_kind "output" name_or_number  { $$ = {SettingKind::Output, @$, {@1, @3}, {}}; }
| output_line optional_star                 { $$ = $1; }
| foreign_setting                           { $$ = {SettingKind::Foreign, @$, {}, {}}; }
| plot_line                                 { $$ = $1; }
;

output_line: "output" name_or_number  { $$ = {SettingKind::Output, @$, {@1, @2}, {}}; };

plot_line:
  plot_format plot_shape names %prec PREFER_SHIFT  {
    $$ = {SettingKind::Plot, @$, {@1, @2}, {}};
    append_items($$.lexemes, $3);
  }
| plot_format "grid" value names %prec PREFER_SHIFT  {
    $$ = {SettingKind::Plot, @$, {@1, @2}, {$3}};
    append_items($$.lexemes, $4);
  }
;
foreign_setting:
  "shrink" "wrapping" NUMBER | "no" "precondition" | "no" "decomposition" | "alg_small_comp"
| "flow" "impl" | "decomposition" '[' groups ']'
;
groups: group | groups ',' group;
group: '[' names ']'  { (void)$2; };
optional_star: %empty | '*';
orders: "orders" | "order";
precondition: "identity" | "QR";
on_or_off: "on" | "off";
output_file_kind: "plot" | "tm";
plot_format: "gnuplot" | "matlab";
plot_shape: "interval" | "octagon";

value: number  { $$ = {@$, $1, {}}; };

values: value { $$ = $1; } | '{' components '}'  { $$ = {@$, {}, $2}; };

components:
  name ':' expression                 { $$.push_back({@1, $3}); }
| components ',' name ':' expression  { $$ = append_item($1, {@3, $5}); }
;

number:
  NUMBER      { $$ = make_leaf(ExprKind::Number, @1); }
| '+' NUMBER  { $$ = make_leaf(ExprKind::Number, @2); }
| '-' NUMBER  { $$ = make_node(ExprKind::Negation, @$, make_leaf(ExprKind::Number, @2)); }
;

// Dynamics

// The number after `ode` and the number in braces tune Flow*'s algorithm, and are ignored.
ode:
  scheme "ode" optional_number ode_definition  {
    $$ = $4;
    $$.scheme = @1;
    builder.check_ode_header(@1, @3);
  }
| "ode" ode_definition  { $$ = $2; $$.scheme = @1; }
;
scheme: "poly" | "nonpoly" | "linear" | "lti" | "ltv";
optional_number: %empty | NUMBER;
ode_definition:
  ode_body                               { $$ = $1; }
| '{' NUMBER '}' ode_body                { $$ = $4; }
| '{' names '}' '{' NUMBER '}' ode_body  { $$ = $7; append_items($$.varying_inputs, $2); }
;
ode_body:
  '{' '}'                           {}
| '{' equations '}'                 { $$.equations = $2; }
| '{' inputs '{' '}' '}'            { $$ = $2; }
| '{' inputs '{' equations '}' '}'  { $$ = $2; $$.equations = $4; }
| '{' '{' equations '}' '}'         { $$.equations = $3; }
;
// `time-inv` and `time-var` are parsed as expressions, because they are prefixes of constraints.
inputs:
  expression optional_number optional_names         { add_inputs($$, $1, $3); }
| inputs expression optional_number optional_names  { $$ = $1; add_inputs($$, $2, $4); }
;
equations:
  comparison            { $$.push_back($1); }
| equations separator   { $$ = $1; }
| equations comparison  { $$ = append_item($1, $2); }
;

modes:
  %empty
| modes name_or_number local_settings '{' mode_body '}'  {
    Mode& mode = builder.get_current_body().modes.emplace_back($5);
    mode.name = @2;
    append_items(mode.settings, $3);
  }
;

local_settings: %empty {} | setting_block  { $$ = $1; };

mode_body:
  local_settings ode           { $$.settings = $1; $$.ode = $2; }
| mode_body "inv" constraints  { $$ = $1; append_items($$.invariant, $3); }
| mode_body "urgent"           { $$ = $1; $$.is_urgent = true; }
;

// A flat list of jumps and their clauses, so that a mode may be named `guard`.
jumps:
  %empty
| jumps name_or_number "->" name_or_number  {
    builder.get_current_body().jumps.push_back({@2, @4});
  }
| jumps "start" name_or_number "end" name_or_number  {
    builder.get_current_body().jumps.push_back({@3, @5});
  }
| jumps "guard" constraints       { append_items(builder.get_last_jump(@2).guard, $3); }
| jumps "reset" constraints       { append_items(builder.get_last_jump(@2).reset, $3); }
| jumps "label" '{' labels '}'    { append_items(builder.get_last_jump(@2).labels, $4); }
| jumps "urgent"                  { builder.get_last_jump(@2).is_urgent = true; }
| jumps "interval" "aggregation"  { builder.get_last_jump(@2).uses_box_aggregation = true; }
| jumps hypro_aggregation  {
    builder.get_last_jump(@2).uses_box_aggregation = true;
    builder.record_hypro_construct(@2);
  }
| jumps "parallelotope" "aggregation" '{' normals '}'  { builder.get_last_jump(@2).normals = $5; }
;
labels: %empty {} | labels ','  { $$ = $1; } | labels name_or_number  { $$ = append_item($1, @2); };
hypro_aggregation:
  "box" "aggregation"
| "box" "aggregation" '{' '}'
| "interval" "aggregation" '{' '}'
;
normals: %empty {} | normals '[' components ']'  { $$ = append_item($1, $3); };

// Sets

block:
  %empty                 { $$.unbraced.source_range = @$; }
| block comma            { $$ = $1; }
| block '&'              { $$ = $1; builder.add_conjunction_sign($$, @2); }
| block comparison       { $$ = $1; builder.get_unbraced_set($$, @2).comparisons.push_back($2); }
| block model_variables  { $$ = $1; set_model_variables(builder.get_unbraced_set($$, @2), $2); }
| block braced_set       { $$ = $1; builder.add_braced_set($$, $2); }
| block mode_names braced_set  { $$ = $1; builder.add_braced_set($$, $3).modes = $2; }
;
mode_names:
  name_or_number                 { $$.push_back(@1); }
| mode_names '&' name_or_number  { $$ = append_item($1, @3); }
;

braced_set:
  '{' set '}'          { $$ = $2; $$.source_range = @$; }
| '{' set "true" '}'   { $$ = $2; $$.source_range = @$; }
| '{' set "false" '}'  { $$ = $2; $$.source_range = @$; $$.comparisons.emplace_back(); }
;

set:
  %empty               {}
| set separator        { $$ = $1; }
| set comparison       { $$ = $1; $$.comparisons.push_back($2); }
| set model_variables  { $$ = $1; set_model_variables($$, $2); }
;

model_variables: "tm" "var" names %prec PREFER_SHIFT  { $$ = $3; };

constraints:
  '{' comparisons '}'          { $$ = $2; }
| '{' comparisons "true" '}'   { $$ = $2; }
| '{' comparisons "false" '}'  { $$ = append_item($2, {}); }
;

comparisons:
  %empty                  {}
| comparisons separator   { $$ = $1; }
| comparisons comparison  { $$ = append_item($1, $2); }
;

separator: '&' | comma;
comma: ','  { reject_decimal_comma(@1); };

comparison:
  chain %prec PREFER_SHIFT  { $$ = $1; }
| expression "in" range  {
    $$.sides.push_back($1);
    $$.sides.push_back($3);
    $$.relations = {Relation::In};
  }
| chain "in" range  { $$ = $1; $$.sides.push_back($3); $$.relations.push_back(Relation::In); }
;

chain:
  expression relation expression %prec PREFER_SHIFT  {
    $$.sides.push_back($1);
    $$.relations = {$2};
    $$.sides.push_back($3);
  }
| chain relation expression %prec PREFER_SHIFT  {
    $$ = $1;
    $$.relations.push_back($2);
    $$.sides.push_back($3);
  }
;

relation:
  "<="  { $$ = Relation::LessEqual; }
| ">="  { $$ = Relation::GreaterEqual; }
| '<'   { $$ = Relation::Less; }
| '>'   { $$ = Relation::Greater; }
| '='   { $$ = Relation::Equal; }
| ":="  { $$ = Relation::Assign; }
;

// Expressions

expression:
  term                 { $$ = $1; }
| expression '+' term  { $$ = make_chain(ExprKind::Sum, @$, $1, $3); }
| expression '-' term  {
    $$ = make_chain(ExprKind::Sum, @$, $1, make_node(ExprKind::Subtrahend, @3, $3));
  }
;

term:
  factor           { $$ = $1; }
| term '*' factor  { $$ = make_chain(ExprKind::Product, @$, $1, $3); }
| term '/' factor  {
    $$ = make_chain(ExprKind::Product, @$, $1, make_node(ExprKind::Divisor, @3, $3));
  }
;

factor:
  power       { $$ = $1; }
| '+' factor  { $$ = $2; }
| '-' factor  { $$ = make_node(ExprKind::Negation, @$, $2); }
;

power: atom { $$ = $1; } | power '^' exponent  { $$ = make_node(ExprKind::Power, @$, $1, $3); };

exponent:
  atom      { $$ = $1; }
| '+' atom  { $$ = $2; }
| '-' atom  { $$ = make_node(ExprKind::Negation, @$, $2); }
;

atom:
  NUMBER              { $$ = make_leaf(ExprKind::Number, @1); }
| name                { $$ = make_leaf(ExprKind::Name, @1); }
| name "'"            { $$ = make_node(ExprKind::Primed, @$, make_leaf(ExprKind::Name, @1)); }
| range               { $$ = $1; }
| '(' expression ')'  { $$ = make_node(ExprKind::Group, @$, $2); }
| FUNCTION '(' expression ')'  {
    $$ = make_node(ExprKind::Call, @$, make_leaf(ExprKind::Name, @1), $3);
  }
;

range: '[' expression ',' expression ']'  { $$ = make_node(ExprKind::Range, @$, $2, $4); };

// SpaceEx formulas, in which the tokenizer converts every keyword to an identifier

formula:
  conjunction              { $$ = $1; }
| formula '|' conjunction  { $$ = $1; append_items($$, $3); }
;
conjunction:
  literal                  { $$ = $1; }
| conjunction '&' literal  { $$ = conjoin_formulas(@$, $1, $3); }
;
literal:
  chain                                 { $$.push_back(split_chain($1)); }
| BOOLEAN_LITERAL                       { $$.resize(@1.get_text() == "true" ? 1 : 0); }
| location_constraint                   { $$.emplace_back().locations.push_back($1); }
| '(' tuple ')' relation '(' tuple ')'  { $$.push_back(expand_tuple_assignment($2, $4, @4, $6)); }
| '(' formula ')'                       { $$ = $2; }
| '!' '(' formula ')'                   { $$ = negate_formula(@$, $3); }
;
location_constraint:
  "loc" '(' instance ')' '=' name_or_number   { $$ = {$3, @6, true}; }
| "loc" '(' instance ')' "!=" name_or_number  { $$ = {$3, @6, false}; }
;
instance: %empty {} | name  { $$ = @1; };
tuple:
  expression ',' expression  { $$.push_back($1); $$.push_back($3); }
| tuple ',' expression       { $$ = append_item($1, $3); }
;

// Saved flowpipes

saved_flow:
  saved_continuous "continuous" flowpipes segments '}'
| saved_continuous "linear" "continuous" { builder.get_flow_header().is_linear = true; }
  flowpipes segments '}'
| saved_hybrid "hybrid" { builder.get_model().is_hybrid = true; } flowpipes hybrid_flowpipes '}'
;

flowpipes: "flowpipes" '{'  {
  builder.get_model().source_range = @1;
  builder.get_listener().handle_header(std::move(builder.get_flow_header()));
};

saved_continuous:
  state_variables plot_line  { builder.get_model().settings.push_back($2); }
| saved_continuous saved_header_line
| saved_continuous "step" value  {
    builder.get_model().settings.push_back({SettingKind::Steps, @2, {}, {$3}});
  }
| saved_continuous "time" '-' "inv" optional_names  {
    builder.get_flow_header().constant_inputs = $5;
  }
| saved_continuous "init" '{' model_variables saved_initial_sets '}'  {
    builder.get_flow_header().initial_variables = $4;
  }
;

saved_initial_sets:
  %empty
| saved_initial_sets braced_set  { builder.get_flow_header().initial_sets.push_back($2); }
;

saved_hybrid: saved_modes "computation" "paths" '{' paths '}' | saved_hybrid saved_header_line;

saved_header_line:
  plot_line       { builder.get_model().settings.push_back($1); }
| output_line     { builder.get_model().settings.push_back($1); }
| "order" value   { (void)$2; }
| "cutoff" value  { (void)$2; }
| unsafe
;

saved_modes:
  state_variables saved_mode
| saved_modes saved_mode
;

saved_mode:
  name_or_number constraints  { builder.get_model().modes.push_back({@1, {}, {}, $2}); }
| name_or_number '{' '{' "order" NUMBER '}' saved_cutoff constraints '}'  {
    builder.get_model().modes.push_back({@1, {}, {}, $8});
  }
| name_or_number '{' saved_cutoff constraints '}'  {
    builder.get_model().modes.push_back({@1, {}, {}, $4});
  }
;

saved_cutoff: '{' "cutoff" NUMBER '}';

paths: %empty | paths path ';'  { builder.get_flow_header().paths.push_back($2); };

path:
  name_or_number                                     { $$.push_back({@1, {}, {}}); }
| path '(' NUMBER ',' range ')' "->" name_or_number  { $$ = append_item($1, {@8, @3, $5}); }
;

segments: model_variables { builder.get_listener().handle_flowpipe({}, $1); } segment_list;

hybrid_flowpipes:
  %empty
| hybrid_flowpipes name_or_number '{' model_variables
  { builder.get_listener().handle_flowpipe(@2, $4); } segment_list '}'
;

segment_list: %empty | segment_list segment;

// The flag records whether an invariant contracted the flowpipe, and is ignored.
segment:
  '{' set '}'  {
    SetEntry set = $2;
    set.source_range = @$;
    builder.get_listener().handle_segment(set);
  }
| '{' set contraction_flag '}'  {
    SetEntry set = $2;
    set.source_range = @$;
    builder.get_listener().handle_segment(set);
  }
;

contraction_flag: "true" | "false";

// Names

names:
  name            { $$.push_back(@1); }
| names ',' name  { $$ = append_item($1, @3); check_variable_count($$.size(), @3); }
;

optional_names: '{' '}' {} | '{' names '}'  { $$ = $2; };

name_or_number: name | NUMBER;

name:
  NAME | FUNCTION %prec PREFER_SHIFT
| "adaptive" | "aggregation" | "computation" | "continuous" | "cutoff" | "estimation" | "false"
| "fixed" | "flowpipes" | "gnuplot" | "grid" | "guard" | "hybrid" | "identity" | "in" | "init"
| "interval" | "inv" | "jumps" | "linear" | "lti" | "ltv" | "matlab" | "max" | "min" | "modes"
| "no" | "nonpoly" | "octagon" | "ode" | "off" | "on" | "order" | "orders" | "output" | "par"
| "parallelotope" | "paths" | "plot" | "poly" | "precision" | "precondition" | "print" | "QR"
| "reachability" | "remainder" | "reset" | "set" | "setting" | "state" | "step" | "steps" | "time"
| "tm" | "true" | "unbounded" | "unsafe" | "var" | "discrete" | "map" | "alg_small_comp"
| "assuming" | "automaton" | "box" | "decomposition" | "end" | "flow" | "for" | "impl" | "label"
| "like" | "shrink" | "start" | "urgent" | "wrapping" | "at" | "local"
;

%%

namespace reachflow::syntax {

void Grammar::report_syntax_error(const context& state) const {
  std::vector<symbol_kind_type> kinds(YYNTOKENS);
  kinds.resize(state.expected_tokens(kinds.data(), YYNTOKENS));
  const bool accepts_name = std::ranges::count(kinds, symbol_kind::S_NAME) > 0;
  std::vector<std::string_view> expected;
  for (const symbol_kind_type kind : kinds) {
    if (accepts_name && kind > symbol_kind::S_NAME && kind <= symbol_kind::S_WRAPPING) continue;
    const std::string_view name = symbol_name(kind);
    expected.push_back(name.size() == 3 && name.front() == '\'' ? name.substr(1, 1) : name);
  }
  tokenizer.reject_spaced_call();
  reject_token(tokenizer.get_recent_tokens(), expected);
}

void Grammar::error(const SourceRange& source_range, const std::string& message) {
  throw InputError(source_range, message);
}

}  // namespace reachflow::syntax
