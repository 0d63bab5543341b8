#include "parser/parse.h"

#include <utility>

#include "parser/grammar.h"

namespace reachflow {
namespace {

using syntax::TokenKind;

syntax::SyntaxBuilder run_parser(const Source& source, int first_token,
                                 syntax::SavedFlowListener* listener = nullptr) {
  check_source_size(source, listener != nullptr ? limits::max_file_bytes : limits::max_model_bytes);
  syntax::Tokenizer tokenizer(source, first_token, listener);
  syntax::SyntaxBuilder builder(listener);
  syntax::Grammar(tokenizer, builder).parse();
  return builder;
}

/// Returns a model that has only the sections that the start symbol `first_token` covers.
syntax::Model parse_sections(const Source& source, int first_token) {
  return std::move(run_parser(source, first_token).get_model());
}

}  // namespace

bool is_saved_flow(const Source& source) {
  SourceRange source_range;
  return syntax::Tokenizer(source, 0).read_token(source_range) == TokenKind::STATE;
}

syntax::Model parse_model(const Source& source) {
  return parse_sections(source, TokenKind::READ_MODEL);
}

void parse_saved_flow(const Source& source, syntax::SavedFlowListener& listener) {
  run_parser(source, TokenKind::READ_SAVED_FLOW, &listener);
}

syntax::Settings parse_settings(const Source& source) {
  return parse_sections(source, TokenKind::READ_SETTINGS).settings;
}

syntax::Bindings parse_parameters(const Source& source) {
  return parse_sections(source, TokenKind::READ_PARAMETERS).parameters;
}

syntax::Formula parse_formula(const Source& source) {
  return std::move(run_parser(source, TokenKind::READ_FORMULA).get_formula());
}

syntax::Expr parse_expression(const Source& source) {
  return parse_sections(source, TokenKind::READ_EXPRESSION).parameters.front().value;
}

syntax::Model parse_initial_blocks(const Source& source) {
  return parse_sections(source, TokenKind::READ_INITIAL);
}

syntax::SetBlock parse_unsafe_block(const Source& source) {
  return parse_sections(source, TokenKind::READ_UNSAFE).unsafe.front();
}

}  // namespace reachflow
