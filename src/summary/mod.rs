//! Summaries of samples.
