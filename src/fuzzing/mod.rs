//! Entry points for fuzzing the parsers.
