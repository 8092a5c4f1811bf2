//! Figures, as SVG or PNG. Needs the feature `plot`, and no system library or font.
//!
//! Each function gives a [`Figure`] that is labelled from the names in the model or the data.
//!
//! | To see | Call |
//! | --- | --- |
//! | One quantity of draws, a column of data, or an array | [`histogram`], [`density`] |
//! | Two of them, or several | [`scatter`], [`pairs`] |
//! | A prior, or any distribution | [`curve`] |
//! | A posterior on a grid | [`marginal`], [`contour`], [`surface`] |
//! | A fit over its data | [`regression`], [`lines`], [`Regression`] |
//! | Where a series goes next | [`forecast`] |
//! | Whether chains mixed | [`trace`], [`trace_rank`] |
//! | What pooling does | [`shrinkage`] |
//! | A `precis` table | [`forest`] |
//! | Whether the model could have made the data | [`predictive_check`], [`calibration`] |
//! | Scores | [`comparison`], [`pareto_k`] |
//!
//! ```
//! use rethinking::{plot, prelude::*};
//!
//! let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
//! let model = Model::parse("y ~ dnorm(a + b * x, 0.2), c(a, b) ~ dnorm(0, 10)", &data)?;
//! let post = sample_mvn(&map(&model, &data)?, 10_000, 42)?;
//!
//! let slope = plot::density(&post, "b")?.shade(hpdi(post.get("b")?, 0.89)?).vline(0.0);
//! assert!(slope.title("The slope against zero").to_svg()?.contains("89%"));
//! # Ok::<(), rethinking::Error>(())
//! ```

mod along;
mod axis;
mod canvas;
mod check;
mod figure;
mod forecast;
mod forest;
mod grid;
mod held;
mod layout;
mod mark;
mod output;
mod overlay;
mod paint;
mod panel;
mod profile;
mod ranks;
mod regression;
mod samples;
mod scores;
mod shrinkage;
mod smooth;
mod source;
mod surface;
mod survival;
mod text;

pub use check::predictive_check;
pub use figure::{Figure, Span};
pub use forecast::forecast;
pub use forest::forest;
pub use grid::{contour, curve, marginal, surface};
pub use ranks::trace_rank;
pub use regression::{Cover, Regression, lines, regression};
pub use samples::{density, histogram, pairs, scatter, trace};
pub use scores::{calibration, comparison, pareto_k};
pub use shrinkage::shrinkage;
pub use source::Source;
