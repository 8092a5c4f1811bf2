//! Tables of named columns.
