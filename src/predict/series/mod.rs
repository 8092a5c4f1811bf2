//! Predictions in which a row depends on other rows.
//!
//! A [`Carry`] is what the rows hand on to each other, compiled once. A `Timeline` puts a table
//! after the fitted rows, and a [`Forecast`] goes along it with all the draws side by side.

mod carry;
mod forecast;
mod placing;
mod timeline;

pub(super) use carry::Carry;
pub(super) use forecast::Forecast;
