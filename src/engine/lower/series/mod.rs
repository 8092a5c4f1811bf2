//! Puts `lag`, `ode` and `markov` on the graph, in one of two ways.
//!
//! A fit has the whole table. There a lag is the same expression of shifted columns, and
//! recursions, solutions and hidden states are arrays. A prediction feeds simulated values back, so
//! it goes a row at a time, and whatever comes from other rows is an input that it carries along.

mod lag;
mod markov;
mod ode;
mod stepped;
