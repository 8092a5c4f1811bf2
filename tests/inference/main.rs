//! The methods, draws and predictions, through the public API.
//!
//! Expected values are closed forms or outside references. Sampling tolerances are multiples of the
//! Monte Carlo error, so that they hold for any seed. Data that are not from a file are simulated.

mod approximation;
mod book;
mod calibration;
mod common;
mod draws;
mod errors;
mod everyday;
mod fits;
mod geometry;
mod grids;
mod heights;
mod judging;
mod laplace;
mod meaning;
mod mixing;
mod modes;
mod multilevel;
mod predictions;
mod priors;
mod questions;
mod samplers;
mod scoring;
mod search;
mod supports;
mod tables;
mod tails;
mod upstream;
