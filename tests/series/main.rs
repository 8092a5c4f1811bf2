//! Models over time, held against plain loops and closed forms.

mod common;
mod errors;
mod forecasts;
mod lags;
mod odes;
mod placing;
mod reported;
mod states;
